// A cluster drawn as its groups, their nodes, and what runs on each.
import { get } from "./api.js";
import { badge, count, h, keepFilled, tone } from "./dom.js";

function membership(member) {
  const word = !member.healthy ? "unhealthy" : member.leader ? "leader" : member.learner ? "learner" : "follower";
  return h("span", { class: `badge ${member.healthy ? (member.leader ? "leader" : "plain") : "bad"}` }, `etcd ${word}`);
}

function component(part) {
  const said = [part.state !== "running" && part.state, part.restarts > 0 && count(part.restarts, "restart")].filter(Boolean);
  return h(
    "li",
    { class: tone(part.state), title: part.detail || null },
    h("span", null, part.name),
    h("span", { class: "muted" }, [...said, part.version].filter(Boolean).join(" · ")),
  );
}

function node(each, members) {
  const member = members.find((other) => other.name === each.name);
  const state = !each.running ? "stopped" : each.ready ? "Ready" : "NotReady";
  return h(
    "article",
    { class: `card node ${tone(state)}` },
    h("div", { class: "title" }, h("h3", null, each.name), each.cordoned && badge("cordoned"), badge(state)),
    h("div", { class: "title" }, h("code", { class: "muted" }, each.address), member && membership(member)),
    each.taints.map((taint) => h("code", { class: "muted taint", title: "A taint" }, taint)),
    h("ul", null, each.components.map(component)),
  );
}

function group(each, status) {
  const nodes = status.nodes.filter((other) => other.group === each.name);
  const traits = [count(nodes.length, each.role), each.autoscale && `scales from ${each.autoscale.min} to ${each.autoscale.max}`, each.autoHeal && "heals"];
  return h(
    "section",
    null,
    h("h2", null, each.name, " ", h("small", { class: "muted" }, traits.filter(Boolean).join(" · "))),
    h("div", { class: "nodes" }, nodes.map((other) => node(other, status.etcd.members))),
  );
}

export function nodesTab(cluster, signal) {
  const place = h("div", null, h("p", { class: "empty" }, "Asking the nodes…"));
  const status = () => get(`/clusters/${cluster.id}/status`).catch((error) => (error.status === 409 ? null : Promise.reject(error)));
  const load = async () => ({ groups: (await get(`/clusters/${cluster.id}`)).groups, status: await status() });
  keepFilled(place, signal, 4000, load, (now) => {
    if (!now.status) return h("p", { class: "empty" }, "It has no nodes yet.");
    return now.groups.map((each) => group(each, now.status));
  });
  return place;
}
