// The code before and after, side by side. Lines are paired by what they are, not by their text.

/** @typedef {{key: string, text: string}} Line */
/** @typedef {[Line | null, Line | null]} Pair */

/** Unchanged lines are folded away, but for this many around each change. */
const CONTEXT_LINES = 4;
/** The browser lays out this many lines at a time, as they come into view. */
const CHUNK_LINES = 100;
const TOKENS =
  /(?<local>%(?:"[^"]*"|[-\w.$]+))|(?<global>@(?:"[^"]*"|[-\w.$]+))|(?<aside>, (?:align \d+|!\w).*$)|(?<number>(?<![\w.])-?\d[\w.+-]*|\b(?:true|false|null|undef|poison)\b)|(?<type>\b(?:i\d+|ptr|void|float|double|label)\b)/g;

/**
 * @param {Listing} listing
 * @returns {Line[]}
 */
function linesOf({ header, blocks, tables }) {
  const body = blocks.flatMap((block) => [
    { key: `b${block.id}`, text: `${block.name}:` },
    ...block.lines.map(([id, text]) => ({ key: `v${id}`, text: `  ${text}` })),
  ]);
  const arrays = tables.map((text, index) => ({ key: `t${index}`, text }));
  return [{ key: "start", text: `${header} {` }].concat(body, { key: "end", text: "}" }, arrays);
}

/**
 * The longest list of lines that both sides have in one order, as pairs of positions.
 * @param {Line[]} before
 * @param {Line[]} after
 */
function commonLines(before, after) {
  /** @typedef {{left: number, right: number, previous?: Link}} Link */
  const positions = new Map(after.map((line, position) => [line.key, position]));
  const ends = /** @type {Link[]} */ ([]);
  before.forEach((line, left) => {
    const right = positions.get(line.key);
    if (right === undefined) return;
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle].right < right) low = middle + 1;
      else high = middle;
    }
    ends[low] = { left, right, previous: ends[low - 1] };
  });
  const common = [];
  for (let link = ends.at(-1); link; link = link.previous) common.push([link.left, link.right]);
  return common.reverse();
}

/**
 * @param {Line[]} before
 * @param {Line[]} after
 */
function paired(before, after) {
  const pairs = /** @type {Pair[]} */ ([]);
  let [left, right] = [0, 0];
  for (const [nextLeft, nextRight] of commonLines(before, after).concat([[before.length, after.length]])) {
    while (left < nextLeft || right < nextRight) {
      pairs.push([left < nextLeft ? before[left++] : null, right < nextRight ? after[right++] : null]);
    }
    if (left < before.length) pairs.push([before[left++], after[right++]]);
  }
  return pairs;
}

/** @param {string} text */
function highlighted(text) {
  const parts = /** @type {Child[]} */ ([]);
  let copied = 0;
  for (const match of text.matchAll(TOKENS)) {
    const [kind] = Object.entries(match.groups ?? {}).find(([, token]) => token) ?? [""];
    parts.push(text.slice(copied, match.index), html("span", { class: kind }, match[0]));
    copied = match.index + match[0].length;
  }
  return parts.concat(text.slice(copied));
}

/** @param {Detail} detail */
function codeView(detail) {
  const sides = [linesOf(detail.before), linesOf(detail.after ?? detail.before)];
  const texts = sides.map((lines) => new Map(lines.map((line) => [line.key, line.text])));
  const pairs = paired(sides[0], sides[1]);
  /** @type {(pair: Pair) => boolean} */
  const isSame = ([left, right]) => left?.key === right?.key && left?.text === right?.text;

  /** @type {(pair: Pair, side: number) => HTMLElement} */
  const cell = (pair, side) => {
    const line = pair[side];
    if (!line) return html("div", { class: "blank" });
    const fate = isSame(pair) ? "" : texts[1 - side].has(line.key) ? "changed" : ["removed", "added"][side];
    const isLabel = line.key.startsWith("b");
    return html("div", { class: isLabel ? `label ${fate}` : fate }, isLabel ? line.text : highlighted(line.text));
  };
  /** @type {(shown: Pair[]) => HTMLElement} */
  const rows = (shown) =>
    html(
      "div",
      { class: "rows" },
      shown.flatMap((pair) => [cell(pair, 0), cell(pair, 1)]),
    );
  /** @type {(folded: Pair[]) => HTMLElement} */
  const fold = (folded) => {
    const open = () => element.replaceWith(html("div", {}, chunks(folded).map(rows)));
    const element = button(counted(folded.length, "unchanged line"), open, { class: "fold" });
    return element;
  };
  /** @type {(all: Pair[]) => Pair[][]} */
  const chunks = (all) =>
    Array.from({ length: Math.ceil(all.length / CHUNK_LINES) }, (_, index) =>
      all.slice(index * CHUNK_LINES, (index + 1) * CHUNK_LINES),
    );

  const parts = /** @type {HTMLElement[]} */ ([]);
  let [shown, same] = [0, 0];
  for (let index = 0; index <= pairs.length; index++) {
    if (index < pairs.length && isSame(pairs[index])) continue;
    const [start, end] = [same + CONTEXT_LINES, index - CONTEXT_LINES];
    if (detail.after && end - start > CONTEXT_LINES) {
      parts.push(html("div", {}, chunks(pairs.slice(shown, start)).map(rows)), fold(pairs.slice(start, end)));
      shown = end;
    }
    same = index + 1;
  }
  const heads = html("div", { class: "rows heads" }, html("div", {}, "before"), html("div", {}, "after"));
  return html("div", { class: "code" }, heads, parts, chunks(pairs.slice(shown)).map(rows));
}
