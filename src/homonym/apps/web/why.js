// Why a mention got its answer: the outcomes' shares, and the reasons.
const WORDS_SHOWN = 4;
const NOT_PLAIN = ["small signs", "detection"];
const isOfCluster = ({ signal }) => /^cluster_|^closest_cluster$/.test(signal);
const sentence = (text) => text.replace(/^[a-z](?=[a-z ])/, (first) => first.toUpperCase());

// Whole percentages that add up to 100: the largest remainders are rounded up.
function apportioned(shares) {
  const points = shares.map((share) => Math.floor(share * 100 + 1e-9));
  const order = [...shares.keys()].sort((a, b) => shares[b] * 100 - points[b] - (shares[a] * 100 - points[a]));
  for (const number of order.slice(0, Math.max(100 - points.reduce((a, b) => a + b, 0), 0))) points[number]++;
  return points;
}

// `candidates` are {entity, name, score, about}. `nil` is NIL's share, if that is known.
function sharesList(candidates, nil, answer) {
  const rows = candidates.filter(({ entity }) => entity !== null);
  nil ??= candidates.find(({ entity }) => entity === null)?.score;
  if (nil !== undefined) rows.splice(answer === null ? 0 : rows.length, 0, { entity: null, name: NOT_IN_KB, score: nil });
  const rest = 1 - rows.reduce((sum, { score }) => sum + score, 0);
  if (rest >= 0.005) rows.push({ name: nil === undefined ? "Anything else, or not in the knowledge base" : "Another entity, or no name", score: rest });
  const points = apportioned(rows.map(({ score }) => score));
  return element("ol", "shares", ...rows.map(({ entity, name = entity, score, about }, number) => {
    const line = element("span", "line", isolated(name), element("span", "", wholePercent(points[number])));
    const hasNamesake = rows.some((other) => other.name === name && other.entity !== entity);
    about ??= hasNamesake && element("span", "quiet", isolated(entity));
    return element("li", entity !== undefined && entity === answer ? "chosen" : "", line, about, bar(score));
  }));
}

// The two best for the answer, and the weightiest of the rest.
function mainReasons(explanation) {
  const ofLink = explanation.filter((reason) => !isOfCluster(reason));
  const plain = ofLink.filter(({ signal }) => !NOT_PLAIN.includes(signal));
  const main = plain.filter(({ weight }) => weight >= 0).slice(0, 2);
  if (!main.length) main.push(...ofLink.filter(({ signal, weight }) => signal === NOT_PLAIN[0] && weight >= 0));
  return [...main, ...plain.filter((reason) => !main.includes(reason)).slice(0, 1)];
}

function reasonsList(explanation) {
  const said = ({ signal, detail }) => sentence(detail ?? signal).replace(/\.$/, "");
  const items = mainReasons(explanation).map((reason) => {
    const against = reason.weight < 0, words = reason.words?.slice(0, WORDS_SHOWN).map(({ word }) => isolated(word)) ?? [];
    const text = element("p", "", against && element("b", "", "Against: "), said(reason), ".");
    return element("li", against ? "against" : "for", text, words.length > 0 && element("p", "words", ...words));
  });
  const ofCluster = explanation.filter(isOfCluster).map((reason) => {
    return element("li", "", `${reason.signal === "closest_cluster" ? "The next closest cluster" : "Its cluster"}: ${reason.detail}.`);
  });
  const numbers = () => element("table", "", element("caption", "quiet", "What each adds to the answer’s lead over the runner-up, in log odds"),
    ...explanation.map((reason) => {
      const amount = reason.weight ? `${reason.weight > 0 ? "+" : "−"}${Math.abs(reason.weight).toFixed(2)}` : "";
      return element("tr", "", element("td", "", amount), element("td", "", said(reason)));
    }));
  return element("div", "", element("ul", "reasons", ...items, ...ofCluster), disclosure("numbers", ["The numbers"], numbers));
}
