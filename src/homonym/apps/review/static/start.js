const scrolled = new Map(); // how far each address was scrolled when it was left, for Back

addEventListener("keydown", (event) => {
  const isFree = !isTyping(event) || event.target.type === "checkbox";
  if (!isFree || event.ctrlKey || event.metaKey || event.altKey || event.repeat || document.querySelector("dialog[open]")) return;
  // By its place, where the layout has no Latin letters or needs Shift for digits.
  const key = /^[\w/]$/.test(event.key) ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit)/, "");
  const controls = [...document.querySelectorAll("[aria-keyshortcuts]")].filter((each) => !each.closest("[hidden], [inert]"));
  const control = controls.find((each) => each.ariaKeyShortcuts === key), search = $("view").querySelector("input[type=search]");
  if (!control && !(key === "/" && search)) return;
  event.preventDefault();
  if (control) isChanging || control.click();
  else search.focus();
});
addEventListener("hashchange", ({ oldURL, newURL }) => {
  scrolled.set(oldURL, scrollY);
  document.querySelector("dialog")?.close();
  complain("");
  redraw({ top: scrolled.get(newURL) ?? 0 });
});
addEventListener("focus", updateTally); // another tab may have decided
history.scrollRestoration = "manual";
$("undo").onclick = () => undo();
keepUndoable(undoable());
redraw().then(updateTally);
