const sizeOf = ({ mentions, documents }) => `${counted(mentions, "mention")}, ${counted(documents, "document")}`;

views.entities = async ({ q = "", type = "", doubtful }) => {
  const first = await read("entities", { q, type, doubtful });
  const types = element("select", "", new Option("All", ""), ...[...new Set([...first.types, type])].filter(Boolean).map((each) => new Option(each)));
  element("label", "", "Type", Object.assign(types, { value: type }));
  const controls = {
    q: field("Search by name or id", { type: "search", value: q })[1],
    type: types,
    doubtful: field("Only the doubtful", { type: "checkbox", checked: Boolean(doubtful) })[1],
  };
  const row = (entity) => element("li", "entry",
    element("div", "", anchor(address("entity", { id: entity.id }), element("strong", "", isolated(entity.name))), ...tags(entity),
      element("p", "quiet", ...separated(entity.names.filter((name) => name !== entity.name).map(isolated)))),
    element("p", "size quiet", element("span", "", sizeOf(entity)), doubted(entity)));
  return { title: "Entities", content: [element("h2", "unseen", "Entities"), ...filtered("entities", first, controls, ["entity", "entities"], row)] };
};

views.entity = async ({ id }) => {
  const { entity } = await read("entity", { id }), name = isolatedText(entity.name), chosen = new Set();
  const places = () => [...chosen].map(placeOf), some = () => `${counted(chosen.size, "mention")} of ${name}`;
  const rename = () => describeEntity("Rename", "Save", entity, (label, type) => {
    change("rename", { id: entity.id, label, type }, `${name} is now ${isolatedText(label)}`);
  });
  const merge = () => pickEntity("Merge it into", entity.name, (other) => {
    change("merge", { id: entity.id, into: other.id }, `${name} is ${isolatedText(other.name)}`);
  }, entity.id);
  const move = () => pickEntity("Move them to", [...chosen][0].text, (other) => {
    change("split", { places: places(), into: other.id }, `${some()} moved to ${isolatedText(other.name)}`);
  }, entity.id);
  const split = () => {
    const [label, input] = field("The new entity’s name", { value: [...chosen][0].text });
    openDialog("Split them off", [label], "Split", () => void change("split", { places: places(), label: input.value.trim() }, `${some()} split off`));
  };

  const count = element("span", "");
  const bulk = element("div", "card floating row actions", count, keyed("S", button("Split off", split, "primary")), keyed("V", button("Move to another", move)));
  bulk.hidden = true;
  function row(mention) {
    const box = Object.assign(element("input", ""), { type: "checkbox", ariaLabel: `${mention.text}, in ${mention.document} at ${mention.start}` });
    box.onchange = () => {
      chosen[box.checked ? "add" : "delete"](mention);
      count.textContent = `${figure(chosen.size)} chosen`;
      bulk.hidden = !chosen.size;
    };
    const sure = element("span", mention.score < 0.5 ? "low" : "", mention.decided ? "decided" : `${percent(mention.score)} sure`);
    const context = passage(trimmed(mention, 90), entity.is_cluster ? "new" : "linked");
    return element("li", "entry", box, element("div", "", context, element("p", "quiet", ...separated([sure, inDocument(mention)]))));
  }
  const more = (offset) => request(queried("entity", { id, offset })).then(({ entity }) => entity.passages, (error) => (failed(error), []));
  const facts = [sizeOf(entity), doubted(entity), !entity.is_cluster && entity.id !== entity.name && element("span", "", "id ", isolated(entity.id))];
  return {
    title: entity.name,
    content: [
      element("section", "card", element("h2", "", isolated(entity.name), ...tags(entity)),
        entity.description && directed(element("p", "description", entity.description)),
        element("p", "quiet", ...separated(facts)),
        element("div", "row actions", keyed("R", button("Rename", rename)), keyed("M", button("Merge into another", merge)))),
      element("h3", "caption", "Mentions, the least sure first"),
      element("p", "quiet", "Tick those that are someone else."),
      element("div", "card listing", paged(entity.passages, entity.mentions, more, row)),
      bulk,
    ],
  };
};
