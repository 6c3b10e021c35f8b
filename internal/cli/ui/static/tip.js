// Shows an element's data-tip on hover and on focus, which a title does not do.
import { byId } from "./dom.js";

const gap = 6;
let owner = null;

const ownerOf = (node) => node?.closest?.("[data-tip]") ?? null;

function give(node) {
  owner = node;
  placeTip();
}

export function placeTip() {
  const tip = byId("tip");
  tip.hidden = !owner?.checkVisibility();
  if (tip.hidden) return;
  tip.textContent = owner.dataset.tip;
  const { left, top, bottom } = owner.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const fitsBelow = bottom + gap + tip.offsetHeight <= clientHeight;
  tip.style.left = `${Math.max(gap, Math.min(left, clientWidth - tip.offsetWidth - gap))}px`;
  tip.style.top = `${fitsBelow ? bottom + gap : Math.max(0, top - gap - tip.offsetHeight)}px`;
}

addEventListener("pointerover", (event) => give(ownerOf(event.target) ?? ownerOf(document.querySelector(":focus-visible"))));
addEventListener("focusin", (event) => event.target.matches(":focus-visible") && give(ownerOf(event.target)));
addEventListener("focusout", () => give(null));
addEventListener("keydown", (event) => event.key === "Escape" && give(null));
addEventListener("scroll", placeTip);
