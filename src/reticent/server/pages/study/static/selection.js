const draft = document.getElementById("agents-draft");
const passages = document.getElementById("highlights");
const added = document.getElementById("added");
let selected = "";

// Only editable text has a caret, which a keyboard needs to select with. Every edit is refused.
Object.assign(draft, { contentEditable: "true", inputMode: "none", spellcheck: false, role: "textbox" });
Object.assign(draft, { ariaLabel: "The agent's message", ariaReadOnly: "true", ariaMultiLine: "true" });
draft.setAttribute("aria-describedby", "how");
draft.addEventListener("beforeinput", (event) => {
  event.preventDefault();
  if (event.inputType === "insertParagraph") add();
});
for (const part of document.querySelectorAll("[data-scripted]")) part.hidden = false;

// Remembered, since a tap on the button clears the selection before the click arrives.
document.addEventListener("selectionchange", remember);
document.getElementById("add").addEventListener("click", add);
passages.addEventListener("input", paint);
paint();

function remember() {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(draft)) return;
  const range = selection.getRangeAt(0).cloneRange();
  if (!draft.contains(range.startContainer)) range.setStart(draft, 0);
  if (!draft.contains(range.endContainer)) range.setEnd(draft, draft.childNodes.length);
  selected = range.toString().trim().replace(/\s+/g, " ");
}

function lines() {
  return passages.value.split("\n").map((line) => line.trim()).filter(Boolean);
}

function add() {
  remember();
  added.textContent = selected ? "Added below. Delete its line to undo." : "First select some words in the message.";
  if (selected) passages.value = [...new Set([...lines(), selected])].join("\n");
  passages.rows = Math.max(2, lines().length + 1);
  selected = "";
  if (getSelection().rangeCount) getSelection().collapseToEnd();
  paint();
}

function paint() {
  const spans = lines()
    .map((line) => line.replace(/[^\w\s]/g, "\\$&").replace(/\s+/g, "\\s+"))
    .map((pattern) => new RegExp(pattern, "i").exec(draft.textContent))
    .filter(Boolean);
  const ranges = spans.map((found) => {
    const range = new Range();
    range.setStart(...place(found.index));
    range.setEnd(...place(found.index + found[0].length));
    return range;
  });
  CSS.highlights?.set("added", new Highlight(...ranges));
}

function place(offset) {
  const texts = document.createTreeWalker(draft, NodeFilter.SHOW_TEXT);
  while (texts.nextNode() && offset > texts.currentNode.length) offset -= texts.currentNode.length;
  return [texts.currentNode, offset];
}
