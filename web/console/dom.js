// Building the page. Every string becomes a text node or an attribute's value, and never markup.

export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

// A refresh must not take the keyboard's place away, so the link or button that had it is found again.
export function fill(element, ...children) {
  const fresh = children.flat(Infinity).filter((child) => child !== false && child != null && child !== "");
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...fresh);
  if (focused && !focused.isConnected) {
    const twins = [...element.querySelectorAll(focused.localName)];
    const same = (other) => (focused.href ? other.href === focused.href : other.textContent === focused.textContent);
    twins.find(same)?.focus({ preventScroll: true });
  }
  return element;
}

const TONES = {
  good: ["ready", "healthy", "succeeded", "running", "Ready"],
  busy: ["creating", "updating", "deleting", "queued", "in progress", "waiting", "stopping"],
  bad: ["failed", "unhealthy", "crashing", "NotReady", "stopped"],
  warn: ["refused", "cancelled", "cordoned"],
};

export const tone = (word) => Object.keys(TONES).find((name) => TONES[name].includes(word)) ?? "plain";
export const badge = (word) => h("span", { class: `badge ${tone(word)}` }, word);
export const notice = (kind, ...text) => h("p", { class: `notice ${kind}`, role: kind === "bad" ? "alert" : null }, text);
export const failure = (error) => notice("bad", error.message, error.next && `\n${error.next}`);
export const field = (label, input) => h("label", { class: "field" }, h("span", null, label), input);
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function table(headings, rows, otherwise) {
  if (rows.length === 0) return h("p", { class: "empty" }, otherwise);
  const head = h("tr", null, headings.map((heading) => h("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => h("tr", null, cells.map((cell) => h("td", null, cell))));
  return h("div", { class: "card scrolls" }, h("table", null, h("thead", null, head), h("tbody", null, body)));
}

export function when(time) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  if (Number.isNaN(seconds)) return "";
  const units = [["year", 31536000], ["day", 86400], ["hour", 3600], ["minute", 60]];
  const [unit, size] = units.find(([, length]) => Math.abs(seconds) >= length * (length > 86400 ? 2 : 1)) ?? [];
  const text = unit ? new Intl.RelativeTimeFormat("en").format(Math.round(seconds / size), unit) : "just now";
  return h("time", { datetime: time, title: time }, text);
}

// A button whose work takes a while. It stays focusable meanwhile, and its failure is shown in `place`.
export function action(label, place, work, attributes = {}) {
  const button = h("button", { type: "button", ...attributes }, label);
  button.addEventListener("click", async () => {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      fill(place, failure(error));
    }
    button.ariaBusy = "false";
  });
  return button;
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Fills `place` now, and again until the page is left.
export async function keepFilled(place, signal, milliseconds, load, draw) {
  for (let shown; !signal.aborted; await pause(milliseconds)) {
    if (document.hidden && shown) continue;
    try {
      const value = await load();
      const text = JSON.stringify([value, Math.floor(Date.now() / 60000)]);
      if (text !== shown && !signal.aborted) fill(place, draw(value));
      shown = text;
    } catch (error) {
      if (shown !== error.message) fill(place, failure(error));
      shown = error.message;
    }
  }
}
