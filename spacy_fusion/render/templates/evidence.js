"use strict";

// Lines kept on each side of a source, tried in turn until all the sources are on screen. Last, the sources alone.
const REACHES = [4, 2, 1, 0];
const MARGIN = 6;

function setUp(result) {
  const evidence = result.querySelector(".evidence");
  if (!evidence) return;
  const pane = evidence.querySelector(".documents");
  const showAll = evidence.querySelector("button");
  let current = null;
  let lit = [];

  const marksOf = new Map();
  for (const mark of pane.querySelectorAll("mark")) {
    for (const entry of mark.dataset.owners.split(" ")) {
      const [owner, hue] = entry.split(":");
      if (!marksOf.has(owner)) marksOf.set(owner, []);
      marksOf.get(owner).push([mark, hue]);
    }
  }

  function light(owner) {
    current?.classList.remove("lit");
    for (const mark of lit) {
      mark.classList.remove("lit", "disputed");
      mark.style.removeProperty("--tint");
    }
    current = owner;
    owner.classList.add("lit");
    lit = (marksOf.get(owner.dataset.lights) ?? []).map(([mark, hue]) => {
      mark.classList.add("lit");
      mark.classList.toggle("disputed", owner.closest(".conflict") !== null);
      if (hue) mark.style.setProperty("--tint", `hsl(${hue} 80% var(--light))`);
      return mark;
    });
  }

  function widen() {
    for (const hidden of pane.querySelectorAll(".away")) hidden.classList.remove("away");
    pane.classList.remove("bare");
    evidence.style.height = "";
    showAll.hidden = true;
  }

  function narrow(reach) {
    // The height is held, or the rest of the page would move under the pointer.
    evidence.style.height ||= `${evidence.getBoundingClientRect().height}px`;
    showAll.hidden = false;
    const litLines = new Set(lit.map((mark) => mark.parentElement));
    for (const text of pane.children) {
      const lines = [...text.querySelectorAll(":scope > :not(h4)")];
      const near = new Set(
        lines.flatMap((line, at) => (litLines.has(line) ? lines.slice(Math.max(0, at - reach), at + reach + 1) : [])),
      );
      for (const line of lines) line.classList.toggle("away", !near.has(line));
      text.classList.toggle("away", near.size === 0);
    }
  }

  // Scrolls only the pane, and tells whether the marks are then all on screen.
  function scrollTo(marks) {
    const frame = pane.getBoundingClientRect();
    const heading = marks[0].closest(".document").querySelector("h4")?.offsetHeight ?? 0;
    const top = Math.max(frame.top + heading, 0);
    const bottom = Math.min(frame.bottom, innerHeight);
    const first = () => marks[0].getBoundingClientRect().top;
    const last = () => marks.at(-1).getBoundingClientRect().bottom;
    const isShown = () => first() >= top && last() <= bottom - MARGIN;
    if (!isShown()) pane.scrollTop += first() - top - Math.max(MARGIN, (bottom - top - (last() - first())) / 2);
    return isShown();
  }

  function reveal() {
    widen();
    if (!lit.length || scrollTo(lit)) return;
    for (const reach of REACHES) {
      narrow(reach);
      pane.scrollTop = 0;
      if (scrollTo(lit)) return;
    }
    pane.classList.add("bare");
    pane.scrollTop = 0;
    scrollTo(lit);
  }

  function choose(event) {
    const owner = event.target.closest("[data-lights]");
    const isPointing = event.type === "pointermove";
    // A finger that moves is scrolling, and a pressed button is selecting text.
    if (!owner || (isPointing && (owner === current || event.pointerType === "touch" || event.buttons))) return;
    // Moving the page between press and release would send the click elsewhere.
    if (event.type === "focusin" && !event.target.matches(":focus-visible")) return;
    light(owner);
    if (!isPointing && !event.target.closest(".why")) {
      evidence.scrollIntoView({ block: "nearest" });
      event.target.scrollIntoView({ block: "nearest" });
    }
    const link = event.type === "click" && event.target.closest("a");
    if (!link) return reveal();
    // In a notebook's frame, following the link would load the notebook.
    event.preventDefault();
    widen();
    const passage = [document.getElementById(link.getAttribute("href").slice(1))];
    if (!passage[0]) return;
    while (passage.at(-1).nextElementSibling?.matches(".lit")) passage.push(passage.at(-1).nextElementSibling);
    scrollTo(passage);
    // A keyboard or a screen reader goes to the source, and Escape comes back.
    if (event.detail === 0) {
      passage[0].tabIndex = -1;
      passage[0].focus({ preventScroll: true });
    }
  }

  // Not pointerover, which also fires when the keyboard scrolls the page under a resting pointer.
  for (const type of ["pointermove", "focusin", "click"]) result.querySelector(".summary").addEventListener(type, choose);
  evidence.addEventListener("keydown", (event) => {
    if (event.key === "Escape") current?.closest(".card").focus();
  });
  showAll.addEventListener("click", () => {
    widen();
    scrollTo(lit.slice(0, 1));
    pane.focus({ preventScroll: true });
  });
}

document.querySelectorAll(".result").forEach(setUp);
