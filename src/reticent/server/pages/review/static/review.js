// Every form works without this. It adds the sign-in link, new holds, and marking by selection.
"use strict";

const POLL_MS = 2000;
const byId = (id) => document.getElementById(id);

function useKeyInLink() {
  const key = location.hash.slice(1);
  if (!key.startsWith("rt-reviewer-")) return;
  history.replaceState(null, "", location.pathname);
  const form = byId("sign-in");
  if (form) {
    form.elements.key.value = key;
    form.submit();
  }
}

function showEditButtons() {
  for (const button of document.querySelectorAll("[data-opens]")) button.hidden = false;
}

// A card keeps its place and what was typed in it, so that nothing moves under a finger.
function retire(card) {
  delete card.dataset.shown;
  card.removeAttribute("aria-labelledby");
  card.querySelector("h2").removeAttribute("id");
  card.querySelector("h2").prepend("Changed elsewhere: ");
  for (const button of card.querySelectorAll("button")) button.disabled = true;
}

async function fetchNews(queue) {
  const cards = [...queue.querySelectorAll("[data-shown]")];
  const query = new URLSearchParams(cards.map((card) => ["shown", card.dataset.shown]));
  query.set("start", queue.dataset.start);
  const response = await fetch(`/review/news?${query}`);
  if (!response.ok) throw new Error("refused");
  const news = await response.json();
  cards.filter((card) => news.over.includes(card.dataset.shown)).forEach(retire);
  queue.insertAdjacentHTML("beforeend", news.html); // The server has escaped it.
  showEditButtons();
  if (byId("count").textContent !== String(news.count)) byId("count").textContent = news.count;
  byId("empty").hidden = news.count > 0;
  byId("later").hidden = news.count <= Number(queue.dataset.start) + Number(queue.dataset.size);
  document.title = `${news.count ? `(${news.count}) ` : ""}Waiting · Reticent`;
}

async function poll(queue) {
  byId("offline").hidden = await fetchNews(queue).then(() => true, () => false);
  setTimeout(poll, POLL_MS, queue);
}

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.opens) return;
  const details = target.form.querySelector(`details.${target.dataset.opens}`);
  details.open = !details.open;
  target.setAttribute("aria-expanded", details.open);
  if (details.open) details.querySelector("textarea").focus();
});

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  const draft = selection.anchorNode?.parentElement?.closest(".markable");
  const box = draft?.contains(selection.focusNode) && draft.closest("article").querySelector("[name=marked]");
  if (box && selection.toString().trim()) {
    box.value = selection.toString().trim();
    box.closest("details").open = true;
  }
});

// Sending one form loads a new page, which would lose what is typed in the others.
const unsaved = new Set();
document.addEventListener("input", ({ target }) => /^(text|cell\/|delegation)/.test(target.name) && unsaved.add(target.form));
document.addEventListener("submit", ({ target }) => unsaved.delete(target));
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

addEventListener("hashchange", useKeyInLink);
document.documentElement.classList.add("scripted");
useKeyInLink();
showEditButtons();
if (byId("queue")) poll(byId("queue"));
