// Editing a spec, reading its plan, and applying that.
import { api, get, session } from "./api.js";
import { action, count, failure, field, fill, h, notice, table } from "./dom.js";

function planView(plan) {
  const mark = (step) => (step.deletes ? h("span", { class: "badge bad" }, "deletes") : step.disruptive && h("span", { class: "badge warn" }, "disrupts pods"));
  const cells = (step) => [h("code", null, step.action), step.target, [step.reason, " ", mark(step), step.changes?.length > 0 && h("pre", null, step.changes.join("\n"))]];
  return [
    h("h2", null, count(plan.steps.length, "step")),
    plan.blockers.map((blocker) => notice("bad", blocker)),
    plan.warnings.map((warning) => notice("warn", warning)),
    table(["Action", "Target", "Reason"], plan.steps.map(cells), "The cluster matches this spec."),
  ];
}

// Only what has been planned can be applied, so any edit takes the plan away.
function editor(text, plan, apply) {
  const hint = () => h("p", { class: "empty" }, "Nothing changes until you have read the plan and applied it.");
  const result = h("div", { "aria-live": "polite" }, hint());
  const input = h("textarea", { spellcheck: "false", wrap: "off", rows: 26, oninput: () => fill(result, hint()) }, text);
  const review = async () => {
    const spec = input.value;
    fill(result, h("p", { class: "empty" }, "Planning…"));
    const made = await plan(spec);
    if (spec !== input.value) return;
    // The approval names them, so that nothing which comes meanwhile is deleted too.
    const doomed = made.steps.filter((step) => step.deletes).flatMap((step) => step.deletions.filter((key) => !key.startsWith("object/")));
    const problem = h("div");
    const carryOut = async () => {
      location.hash = `#/operations/${(await apply(spec, doomed)).id}`;
    };
    const label = doomed.length > 0 ? `Apply, and delete ${doomed.map((key) => key.slice(key.indexOf("/") + 1)).join(", ")}` : "Apply";
    const button = action(label, problem, carryOut, { class: doomed.length > 0 ? "danger" : "primary" });
    fill(result, planView(made), problem, made.steps.length > 0 && made.blockers.length === 0 && button);
  };
  return h("div", { class: "editor" }, h("div", null, field("Spec", input), action("Plan", result, review, { class: "primary" })), result);
}

export async function specTab(cluster) {
  const path = `/clusters/${cluster.id}`;
  try {
    const { spec: text, revision } = await get(`${path}/spec`);
    const apply = (spec, allowDelete) => api("PUT", `${path}/spec`, { spec, revision, allowDelete });
    return editor(text, (spec) => api("POST", `${path}/plans`, { spec }), apply);
  } catch (error) {
    return failure(error);
  }
}

export function newClusterPage() {
  const { provider, kubernetes, pools } = session.caller;
  const pool = provider === "ssh" ? `\n      pool: ${pools[0] ?? "NAME"}` : "";
  const text = `apiVersion: slipway/v1
kind: Cluster
metadata:
  name: demo
spec:
  kubernetes:
    version: ${kubernetes}
  nodeGroups:
    - name: control
      role: controller
      count: 1${pool}
    - name: workers
      autoscale: {min: 1, max: 3}
      autoHeal: {enabled: true}${pool}
`;
  const form = editor(text, (spec) => api("POST", "/plans", { spec }), (spec) => api("POST", "/clusters", { spec }));
  return [h("div", { class: "title" }, h("h1", null, "New cluster")), form];
}
