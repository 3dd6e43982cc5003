// Users' texts and entities reach a screen only as text nodes, never as markup.
const PAGE = 50;
const NOT_IN_KB = "Not in the knowledge base";

const $ = (id) => document.getElementById(id);
const narrow = matchMedia("(max-width: 52rem)");

// Children that are false, null or undefined are left out.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) if (child || child === "") made.append(child);
  return made;
}

function button(label, onclick, className = "") {
  return Object.assign(element("button", className, ...[label].flat()), { type: "button", onclick });
}

const anchor = (href, ...children) => Object.assign(element("a", "", ...children), { href });
const isolated = (text) => element("bdi", "", text);
const figure = (number) => number.toLocaleString("en");
const counted = (number, one, many = `${one}s`) => `${figure(number)} ${number === 1 ? one : many}`;
const wholePercent = (points) => (points >= 100 ? ">99%" : points < 1 ? "<1%" : `${points}%`);
const percent = (share) => wholePercent(Math.round(share * 100));
const separated = (parts) => parts.filter(Boolean).flatMap((part) => [" · ", part]).slice(1);
const isTyping = (event) => event.target.matches?.("input, textarea, select");

function bar(share) {
  const fill = element("span", "");
  fill.style.width = `${100 * share}%`;
  return element("span", "bar", fill);
}

function focusOn(node, options) {
  if (!node.hasAttribute("tabindex") && node.tabIndex < 0) node.tabIndex = -1;
  node.focus(options);
}

// Its content is made when it is first opened.
function disclosure(className, heading, content) {
  const details = element("details", className, element("summary", "", ...heading));
  details.addEventListener("toggle", () => details.append(content()), { once: true });
  return details;
}

// Only a page of rows exists at first. `more(from)` gives the next items, or a promise of them.
function paged(first, total, more, row) {
  const list = element("ol", "rows");
  const next = button("", async () => {
    next.disabled = true;
    try {
      const rows = add(await more(list.children.length));
      if (rows.length) focusOn(rows[0]);
    } finally {
      next.disabled = false;
    }
  }, "more");
  function add(items) {
    const rows = items.map(row);
    list.append(...rows);
    next.textContent = `Show more (${figure(total - list.children.length)} left)`;
    next.hidden = !rows.length || list.children.length >= total;
    return rows;
  }
  add(first);
  return element("div", "", list, next);
}

// An address is `#view?key=value`, so that Back, reload and bookmarks work.
function address(view, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0)).toString();
  return `#${view}${query && "?"}${query}`;
}

function addressed() {
  const [view, query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query)), view };
}

function markTab(view) {
  for (const tab of document.querySelectorAll(".tabs a")) {
    if (tab.hash.split("?")[0] === `#${view}`) tab.setAttribute("aria-current", "page");
    else tab.removeAttribute("aria-current");
  }
}

function afterPause(action, milliseconds) {
  let timer;
  const later = () => (later.cancel(), (timer = setTimeout(action, milliseconds)));
  later.cancel = () => clearTimeout(timer);
  return later;
}
