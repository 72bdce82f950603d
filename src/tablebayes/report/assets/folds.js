// Opens folded parts for a link and for printing. Only browsers from late 2025 do both without a script.

function showLinked() {
  const target = document.getElementById(location.hash.slice(1));
  const fold = target?.closest("details:not([open])");
  if (!fold) return;
  fold.open = true;
  target.scrollIntoView();
}
addEventListener("hashchange", showLinked);
showLinked();

const openedToPrint = [];
addEventListener("beforeprint", () => {
  openedToPrint.push(...document.querySelectorAll("details:not([open])"));
  for (const fold of openedToPrint) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of openedToPrint.splice(0)) fold.open = false;
});
