// Every cluster that the caller sees.
import { get, session } from "./api.js";
import { fill, h, keepFilled, table, when } from "./dom.js";
import { state, verdict } from "./health.js";

const MOST_ROWS = 200;

async function everyCluster() {
  const clusters = [];
  for (let after = ""; after !== null; ) {
    const page = await get(`/clusters?limit=1000&after=${encodeURIComponent(after)}`);
    clusters.push(...page.clusters);
    after = page.next;
  }
  return clusters;
}

const isIll = (cluster) => cluster.state === "failed" || cluster.health === "unhealthy";

function totals(clusters) {
  const figure = (label, value, kind = "") => h("div", { class: `card ${kind}` }, h("dt", null, label), h("dd", null, `${value}`));
  const sum = (name) => clusters.reduce((total, cluster) => total + cluster[name], 0);
  const ill = clusters.filter(isIll).length;
  return h(
    "dl",
    { class: "totals" },
    figure("Clusters", clusters.length),
    figure("Nodes ready", `${sum("ready")} / ${sum("nodes")}`),
    figure("Changing", clusters.filter((cluster) => cluster.operation).length),
    figure("Need attention", ill, ill > 0 ? "bad" : ""),
  );
}

function rows(clusters, filter) {
  const found = clusters.filter((each) => `${each.name} ${each.project} ${each.state} ${each.health}`.toLowerCase().includes(filter));
  const shown = [...found.filter(isIll), ...found.filter((cluster) => !isIll(cluster))].slice(0, MOST_ROWS);
  const cells = (cluster) => [
    h("a", { class: "name", href: `#/clusters/${cluster.id}` }, cluster.name),
    cluster.project,
    state(cluster),
    [verdict(cluster), cluster.fault && h("div", { class: "muted fault", title: cluster.fault }, cluster.fault)],
    `${cluster.ready} / ${cluster.nodes}`,
    cluster.kubernetes,
    cluster.provider,
    when(cluster.created),
  ];
  const headings = ["Name", "Project", "State", "Health", "Nodes ready", "Kubernetes", "Provider", "Created"];
  return [
    table(headings, shown.map(cells), clusters.length > 0 ? "No cluster fits that filter." : "No clusters yet."),
    found.length > shown.length && h("p", { class: "muted" }, `And ${found.length - shown.length} more. The filter finds them.`),
  ];
}

export function fleetPage(signal) {
  let clusters = [];
  const body = h("div");
  const draw = () => [totals(clusters), rows(clusters, filter.value.trim().toLowerCase())];
  const filter = h("input", { type: "search", "aria-label": "Filter", placeholder: "Filter", oninput: () => fill(body, draw()) });
  keepFilled(body, signal, 3000, everyCluster, (loaded) => {
    clusters = loaded;
    return draw();
  });
  const create = session.mayChange && h("a", { class: "button primary", href: "#/new" }, "New cluster");
  return [h("div", { class: "title" }, h("h1", null, "Clusters"), h("div", { class: "actions" }, filter, create)), body];
}
