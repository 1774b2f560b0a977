const byHand = document.querySelector("[data-by-hand]");
const refuse = (event) => event.preventDefault();
for (const type of ["copy", "cut", "dragstart"]) byHand?.querySelector("[data-source]").addEventListener(type, refuse);
for (const type of ["paste", "drop"]) byHand?.addEventListener(type, refuse);
