const { groups, mentions } = JSON.parse($("data").textContent);
const search = $("search");
const bearers = new Map(); // of each name, among the entities
const visited = new Map(); // by step of the history, so that Back finds a list as it was left
let step;

for (const group of groups) {
  group.members = [];
  if (!group.isNew) bearers.set(group.name, (bearers.get(group.name) ?? 0) + 1);
}
for (const mention of mentions) groups[mention.group]?.members.push(mention);

const views = new Map(Object.entries({
  entities: {
    items: groups.filter((group) => !group.isNew),
    order: "Entities of the knowledge base, the most mentioned first.",
    none: "No mention is linked to an entity.",
    row: groupRow,
    words: groupWords,
  },
  new: {
    items: groups.filter((group) => group.isNew),
    order: "Clusters of mentions that the knowledge base lacks, the largest first.",
    none: "No mention is in a cluster. Run homonym resolve or homonym cluster to find new entities.",
    row: groupRow,
    words: groupWords,
  },
  mentions: {
    items: mentions,
    order: "Mentions, the least certain first.",
    none: "There are no mentions.",
    row: (mention) => mentionRow(mention, true),
    words: (m) => `${m.before}${m.text}${m.after} ${m.document} ${groups[m.group]?.id ?? ""} ${groups[m.group]?.name ?? ""}`,
  },
}));

function groupWords(group) {
  return `${group.id} ${group.name} ${group.spellings.join(" ")}`;
}

function listed(items, row) {
  return paged(items.slice(0, PAGE), items.length, (from) => items.slice(from, from + PAGE), row);
}

function groupRow(group) {
  const others = group.spellings.filter((spelling) => spelling !== group.name);
  const also = [...others.slice(0, 5).map(isolated), others.length > 5 && "…"];
  const about = element("span", "", element("strong", "", isolated(group.name)), element("span", "quiet", ...separated(also)));
  // Namesakes differ only in their context.
  if (group.isNew || bearers.get(group.name) > 1) about.append(context(group.members.at(-1), "span"));
  const most = views.get(group.isNew ? "new" : "entities").items[0].mentions;
  const size = `${counted(group.mentions, "mention")}, ${counted(group.documents, "document")}`;
  const content = () => element("div", "",
    group.id !== group.name && element("p", "quiet mention", "Id: ", isolated(group.id)),
    listed(group.members, (mention) => mentionRow(mention, false)));
  return element("li", "", disclosure("group", [about, element("span", "size quiet", size, bar(group.mentions / most))], content));
}

function context(mention, tag) {
  const group = groups[mention.group];
  return passage(mention, group ? (group.isNew ? "new" : "linked") : "nil", tag);
}

function decision(mention) {
  const group = groups[mention.group];
  if (!group) return mention.unlabelled ? "No decision" : NOT_IN_KB;
  return anchor(address(group.isNew ? "new" : "entities", { q: group.name, id: group.id }), group.isNew && "New: ", isolated(group.name));
}

function mentionRow(mention, withDecision) {
  const sure = (score, what) => score !== undefined && element("span", score < 0.5 ? "low" : "", `${percent(score)} ${what}`);
  const place = element("span", "", isolated(mention.document), `, at ${figure(mention.start)}`);
  const facts = [withDecision && decision(mention), sure(mention.score, "sure"), sure(mention.clusterScore, "sure of its cluster"), place];
  const row = element("li", "mention", context(mention), element("p", "quiet", ...separated(facts)));
  if (mention.candidates || mention.explanation) row.append(disclosure("why", ["Why"], () => why(mention)));
  return row;
}

function why({ candidates, explanation, nil, score, group }) {
  const answer = groups[group]?.isNew === false ? groups[group].id : null;
  const named = candidates?.map((each) => (each.entity === answer && answer !== null ? { ...each, name: groups[group].name } : each));
  return element("div", "", explanation && reasonsList(explanation), named && sharesList(named, nil ?? (answer === null ? score : undefined), answer));
}

function matching(view, query, id) {
  const exact = id && view.items.filter((item) => item.id === id);
  if (exact?.length) return exact;
  const terms = fold(query).split(" ").filter(Boolean);
  if (!terms.length) return view.items;
  view.folded ??= view.items.map((item) => fold(view.words(item)));
  const found = view.items.filter((_, index) => terms.every((term) => view.folded[index].includes(term)));
  return [...found.filter((item) => item.id === query), ...found.filter((item) => item.id !== query)];
}

function show() {
  const { view: asked, q = "", id } = addressed();
  const current = views.has(asked) ? asked : [...views.keys()].find((name) => views.get(name).items.length) ?? "mentions";
  if (search.value !== q) search.value = q;
  if (!history.state) history.replaceState(`${Date.now()} ${visited.size}`, "");
  step = history.state;
  markTab(current);
  for (const [number, [name, view]] of [...views].entries()) {
    const tab = document.querySelectorAll(".tabs a")[number], items = matching(view, q, name === current && id);
    tab.href = address(name, { q });
    tab.lastElementChild.textContent = figure(items.length);
    if (name !== current) continue;
    const found = items === view.items ? "" : `${figure(items.length)} found. `;
    $("status").textContent = view.items.length ? found + view.order : view.none;
    if (!visited.has(step)) visited.set(step, { list: listed(items, view.row), top: 0 });
    const { list, top, link } = visited.get(step), hadFocus = $("list").contains(document.activeElement);
    $("list").replaceChildren(list);
    if (link || hadFocus) (link ?? list.querySelector("summary"))?.focus({ preventScroll: true });
    scrollTo(0, top);
  }
}

const searchSoon = afterPause(() => {
  const { view, q } = addressed();
  // Starting a search is a step in the history, and refining it is not.
  history[q ? "replaceState" : "pushState"](null, "", address(view, { q: search.value }));
  show();
}, 120);
search.addEventListener("input", searchSoon);
history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => {
  if (target.closest("a")) Object.assign(visited.get(step), { top: scrollY, link: target.closest("#list a") });
});
addEventListener("hashchange", () => (searchSoon.cancel(), show()));
addEventListener("keydown", (event) => {
  if (event.key === "/" && !isTyping(event)) {
    event.preventDefault();
    search.select();
    search.focus();
  }
});
show();
