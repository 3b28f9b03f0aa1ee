// A cluster's health as the server last judged it, which is the verdict of `slipway status`.
import { badge, h, notice } from "./dom.js";

const MOST_FINDINGS = 8;

function age(time) {
  const seconds = Math.max(0, Math.round((Date.now() - Date.parse(time)) / 1000));
  return `checked ${seconds < 120 ? `${seconds} s` : `${Math.floor(seconds / 60)} min`} ago`;
}

// The ages go on counting while nothing is redrawn, as when the server has stopped answering.
setInterval(() => {
  for (const element of document.querySelectorAll("time.age")) element.textContent = age(element.dateTime);
}, 1000);

// "ready" says only that no operation is under way or has failed, so it is green only beside a healthy verdict.
export function state(cluster) {
  return cluster.state === "ready" && cluster.health !== "healthy" ? h("span", { class: "badge plain" }, "ready") : badge(cluster.state);
}

export function verdict(cluster) {
  const time = cluster.healthChecked;
  return h("span", { class: "verdict" }, badge(cluster.health), " ", time && h("time", { class: "age muted", datetime: time, title: time }, age(time)));
}

// Commands come in backticks.
const withCode = (text) => text.split("`").map((piece, index) => (index % 2 === 1 ? h("code", null, piece) : piece));

export function findings(cluster) {
  const more = cluster.findings.length - MOST_FINDINGS;
  // An alert would be read out again at each new verdict.
  const line = (finding) => h("p", { class: `notice ${finding.severity === "fault" ? "bad" : "warn"}` }, withCode(finding.message));
  return [cluster.findings.slice(0, MOST_FINDINGS).map(line), more > 0 && notice("warn", `And ${more} more, which slipway status lists.`)];
}
