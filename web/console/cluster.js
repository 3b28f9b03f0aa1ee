// One cluster's page: its heading, and its tabs.
import { api, get, session } from "./api.js";
import { action, field, fill, h, keepFilled, notice } from "./dom.js";
import { specTab } from "./editor.js";
import { findings, state, verdict } from "./health.js";
import { nodesTab } from "./nodes.js";
import { operationsTab } from "./operations.js";
import { backupsTab, certificatesTab, logsTab } from "./records.js";

const TABS = [
  { path: "", label: "Nodes", draw: nodesTab },
  { path: "operations", label: "Operations", draw: operationsTab },
  { path: "spec", label: "Spec", draw: specTab, forMembers: true },
  { path: "backups", label: "Backups", draw: backupsTab },
  { path: "certificates", label: "Certificates", draw: certificatesTab },
  { path: "logs", label: "Logs", draw: logsTab, forMembers: true },
];

async function download(cluster) {
  const { kubeconfig } = await api("POST", `/clusters/${cluster.id}/kubeconfigs`, {});
  const href = URL.createObjectURL(new Blob([kubeconfig], { type: "application/yaml" }));
  h("a", { href, download: `${cluster.name}.kubeconfig` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10000);
}

function deletion(cluster) {
  const problem = h("div");
  const typed = h("input", { autocomplete: "off", onkeydown: (event) => event.key === "Enter" && confirm.click() });
  const remove = async () => {
    if (typed.value.trim() !== cluster.name) throw new Error("That is not the cluster's name.");
    location.hash = `#/operations/${(await api("DELETE", `/clusters/${cluster.id}`)).id}`;
  };
  const confirm = action("Delete for good", problem, remove, { class: "danger" });
  const dialog = h(
    "dialog",
    { class: "card", "aria-labelledby": "deleting" },
    h("h2", { id: "deleting" }, `Delete ${cluster.name}?`),
    h("p", null, "Its machines go, with all the data on them. Volumes that it made in a cloud stay."),
    field("Type its name", typed),
    problem,
    h("div", { class: "actions" }, h("button", { type: "button", onclick: () => dialog.close() }, "Keep it"), confirm),
  );
  return [h("button", { type: "button", onclick: () => dialog.showModal() }, "Delete"), dialog];
}

function standing(cluster) {
  const facts = [`Kubernetes ${cluster.kubernetes}`, cluster.provider, `revision ${cluster.revision}`, cluster.project, cluster.api];
  const follow = h("a", { href: `#/operations/${cluster.operation}` }, "Follow it");
  return [
    h("p", { class: "facts" }, state(cluster), verdict(cluster), h("span", { class: "muted" }, facts.filter(Boolean).join(" · "))),
    cluster.operation && notice("busy", `An operation is under way${cluster.reason ? `: ${cluster.reason}` : ""}. `, follow),
    cluster.state === "failed" && notice("bad", cluster.reason),
    findings(cluster),
    cluster.holds.map((hold) => notice("warn", hold)),
  ];
}

export async function clusterPage(id, path, signal) {
  const load = async () => ({ ...(await get(`/clusters/${id}`)), checked: null });
  const cluster = await load();
  const summary = h("div", null, standing(cluster));
  keepFilled(summary, signal, 2000, load, standing);
  const tabs = TABS.filter((tab) => session.mayChange || !tab.forMembers);
  const current = tabs.find((tab) => tab.path === path) ?? tabs[0];
  const link = (tab) => h("a", { href: `#/clusters/${id}/${tab.path}`, "aria-current": tab === current && "page" }, tab.label);
  const problem = h("div");
  const kubeconfig = action("Download kubeconfig", problem, () => download(cluster).then(() => fill(problem)));
  return [
    h("div", { class: "title" }, h("h1", null, cluster.name), session.mayChange && h("div", { class: "actions" }, kubeconfig, deletion(cluster))),
    problem,
    summary,
    h("nav", { "aria-label": "Cluster" }, tabs.map(link)),
    await current.draw(cluster, signal),
  ];
}
