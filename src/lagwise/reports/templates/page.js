"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Paper has a width of its own. This listener comes first, so the others see that layout.
addEventListener("beforeprint", () => {
  document.documentElement.classList.add("printing");
  all("details").forEach((details) => (details.open = true));
});
addEventListener("afterprint", () => document.documentElement.classList.remove("printing"));

// Definitions

const tip = document.getElementById("tip");
function define({ target }) {
  const term = target.closest?.(".term");
  tip.hidden = !term;
  if (!term) return;
  const { left, bottom } = term.getBoundingClientRect();
  tip.textContent = term.dataset.tip;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(8, Math.min(left, room))}px`;
  tip.style.top = `${bottom + scrollY + 6}px`;
}
addEventListener("mouseover", define);
addEventListener("focusin", define);
addEventListener("keydown", ({ key }) => key === "Escape" && (tip.hidden = true));

// "And 12 more"

function unfold(button, open) {
  button.setAttribute("aria-expanded", open);
  button.nextElementSibling.hidden = !open;
}
for (const button of all(".more")) {
  button.addEventListener("click", () => unfold(button, button.nextElementSibling.hidden));
}

// Inside a notebook's frame, following a link to an anchor would load the notebook itself.
for (const link of all("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const section = document.querySelector(link.getAttribute("href"));
    section.querySelector("h2").focus({ preventScroll: true });
    section.scrollIntoView({ behavior: "smooth" });
  });
}
