// Without this script a click still opens a card. It adds hover and focus, keeps each card beside its sentence and
// inside the window, and steps through the failures.
const EDGE = 10;
const GAP = 12;
const stepper = document.querySelector(".stepper");
const failures = [...document.querySelectorAll(".failures a")];
let leaving;
let current = -1;

const clamp = (value, least, most) => Math.max(least, Math.min(value, most));
const wordsOf = (id) => [...document.querySelectorAll(`[data-span="${id}"]`)];
const isOpen = (card) => card.matches(":popover-open");

function place(card, mark, words) {
  const at = mark.getBoundingClientRect();
  const column = document.querySelector("main").getBoundingClientRect();
  const floor = stepper ? stepper.getBoundingClientRect().top : innerHeight;
  const top = Math.min(at.top, ...words.map((piece) => piece.getBoundingClientRect().top));
  const roomBelow = floor - at.bottom - GAP - EDGE;
  const roomAbove = top - GAP - EDGE;

  card.style.cssText = "position: absolute; inset: 0 auto auto 0; margin: 0";
  const goesBelow = card.offsetHeight <= roomBelow || roomBelow >= roomAbove;
  const room = Math.max(goesBelow ? roomBelow : roomAbove, 120);
  card.style.maxHeight = `${Math.min(card.offsetHeight + 1, room)}px`;
  const y = goesBelow ? at.bottom + GAP : top - GAP - card.offsetHeight;
  const x = clamp(at.left - card.offsetWidth / 2, column.left + EDGE, column.right - card.offsetWidth - EDGE);
  card.style.left = `${scrollX + x}px`;
  card.style.top = `${scrollY + clamp(y, EDGE, innerHeight - card.offsetHeight - EDGE)}px`;
}

function connect(mark) {
  const card = mark.popoverTargetElement;
  const words = wordsOf(card.id.split("-")[0]);
  let isClosing = false; // closing a card hands the focus back to its mark, which must not open it again
  let isByHover = false; // the click that follows a hover must not close the card

  function show() {
    clearTimeout(leaving);
    if (isOpen(card)) return;
    card.showPopover({ source: mark });
    place(card, mark, words);
  }

  function leave(event) {
    if (event.pointerType !== "touch") leaving = setTimeout(() => card.hidePopover(), 250);
  }

  card.addEventListener("beforetoggle", (event) => {
    const opens = event.newState === "open";
    for (const element of [mark, ...words]) element.classList.toggle("open", opens);
    isClosing = !opens;
    setTimeout(() => (isClosing = false));
  });
  card.addEventListener("pointerenter", () => clearTimeout(leaving));
  mark.addEventListener("pointerenter", (event) => {
    isByHover = event.pointerType !== "touch";
    if (isByHover) show();
  });
  mark.addEventListener("focus", () => {
    if (!isClosing && mark.matches(":focus-visible")) show();
  });
  mark.addEventListener("click", (event) => {
    event.preventDefault();
    if (isOpen(card) && !isByHover) card.hidePopover();
    else show();
    isByHover = false;
  });
  for (const element of [mark, card]) {
    element.addEventListener("pointerleave", leave);
    element.addEventListener("focusout", ({ relatedTarget: next }) => {
      if (next && next !== mark && !card.contains(next)) card.hidePopover();
    });
  }
}

function goToFailure(index) {
  current = (index + failures.length) % failures.length;
  stepper.querySelector("output").value = `${current + 1} / ${failures.length}`;
  const id = failures[current].hash.slice(1);
  const mark = document.querySelector(`[popovertarget="${id}-card"]`);
  document.getElementById(id).scrollIntoView();
  mark.scrollIntoView({ block: "nearest", inline: "nearest" });
  mark.popoverTargetElement.hidePopover();
  mark.click();
  return mark;
}

document.querySelectorAll("[popovertarget]").forEach(connect);
failures.forEach((link, index) => {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    goToFailure(index).focus({ preventScroll: true });
  });
});
if (stepper) {
  const [previous, next] = stepper.querySelectorAll("button");
  previous.addEventListener("click", () => goToFailure(Math.max(current, 0) - 1));
  next.addEventListener("click", () => goToFailure(current + 1));
  stepper.hidden = false;
}
