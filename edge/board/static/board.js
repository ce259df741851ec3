// Keeps the page fresh, sounds its alarms, and says so when the board stops answering.

import { isBlocked, play } from "./sound.js";

const ASK_EVERY_MS = 450;
const DEAD_AFTER_MS = 4000;
const TEST_MS = 1500;

const byId = (id) => document.getElementById(id);

let title = document.title;
let freshAt = performance.now(); // when the page that is shown was asked for
let askedAt = freshAt;
let asking = false;
let testUntil = 0;
let signals = [];
let silenced = new Set();

async function refresh() {
  asking = true;
  askedAt = performance.now();
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(DEAD_AFTER_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // An error page has neither of these, so it counts as no answer.
    for (const id of ["banner", "mine"]) patch(byId(id), page.getElementById(id));
    title = page.title;
    freshAt = askedAt;
  } catch {
    // `announce` sees that the page has grown old.
  }
  asking = false;
  announce();
}

// Makes one node like another. To replace it would lose a click, the focus and the beat of the flashing.
function patch(shown, wanted) {
  if (shown.isEqualNode(wanted)) return;
  if (shown.nodeName !== wanted.nodeName || shown.nodeType !== Node.ELEMENT_NODE) {
    shown.replaceWith(wanted.cloneNode(true));
    return;
  }
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  while (shown.childNodes.length > wanted.childNodes.length) shown.lastChild.remove();
  wanted.childNodes.forEach((child, place) => {
    if (shown.childNodes[place]) patch(shown.childNodes[place], child);
    else shown.append(child.cloneNode(true));
  });
}

function announce() {
  const dead = performance.now() - freshAt > DEAD_AFTER_MS;
  const banner = byId("banner").dataset;
  document.body.classList.toggle("dead", dead);
  byId("dead").hidden = !dead;
  document.title = dead ? `NO CONTACT - ${banner.state === "alarm" ? title : "Firedamp"}` : title;

  signals = [...JSON.parse(banner.signals), ...(dead ? ["trouble/board"] : [])];
  silenced = new Set(signals.filter((each) => silenced.has(each))); // one that ends and returns sounds again
  const kinds = signals.filter((each) => !silenced.has(each)).map((each) => each.split("/")[0]);
  if (performance.now() < testUntil) kinds.push("alarm");
  const sound = ["alarm", "trouble"].find((kind) => kinds.includes(kind));
  play(sound);

  byId("blocked").hidden = !isBlocked();
  byId("test").hidden = isBlocked() || Boolean(sound);
  byId("silence").hidden = isBlocked() || !sound;
}

function tick() {
  if (!asking && performance.now() - askedAt >= ASK_EVERY_MS) refresh();
  announce();
}

byId("silence").onclick = () => {
  silenced = new Set(signals);
  testUntil = 0;
  announce();
};
byId("test").onclick = () => {
  testUntil = performance.now() + TEST_MS;
  announce();
};
new Worker(new URL("ticker.js", import.meta.url)).onmessage = tick;
setInterval(tick, 1000); // in case the worker could not be loaded
navigator.locks?.request("awake", { mode: "shared" }, () => new Promise(() => {})); // so that the tab is not frozen
announce();
