// The quotations in a summary, and which of them it credits to the user. This is a port of
// `_audit/quotations.py`, which gives the reasons.

import { oneLine, SPACE, wordsOf } from "./words.js";

const FEWEST_WORDS = 3;
const LEAD = 200;

const { raw } = String;
// With the flag m, ^ and $ would also take CR and U+2028 for a line's end.
const [START, END] = [raw`(?<![^\n])`, raw`(?![^\n])`];
const TICK = "`";

const FENCED = new RegExp(
  raw`${START}[ \t]*(${TICK}{3}|~~~).*?(?:${START}[ \t]*\1[^\n]*|$)`,
  "gsu",
);
const BULLET = raw`(?:[-*+•]|[0-9]+[.)])[ \t]`;
const INNER = raw`(?:[^\n]|\n(?![ \t]*(?:\n|#|${BULLET}))){1,2000}?`;
const SPAN = new RegExp(
  [
    "``[^\\n]*?``|`[^`\\n]*`",
    raw`(?<![A-Za-z0-9=\\])"(?![${SPACE}])(${INNER})(?<![${SPACE}\\])"(?![A-Za-z0-9])`,
    raw`(?<![A-Za-z0-9=\\])['‘](?![${SPACE}])(${INNER})(?<![${SPACE}])['’](?![A-Za-z0-9])`,
    `“(${INNER})”|„(${INNER})[“”]|«(${INNER})»|「(${INNER})」`,
    raw`${START}(?<block>(?:[ \t]*>[^\n"“]*(?:\n|$))+)`,
  ].join("|"),
  "gu",
);
const OMISSION = /\.{3,}|…|\[[^[\]]*\]/;

const USER = "(?:users?|humans?|persons?)";
const SPEECH =
  "(?:said|says|wrote|writes|asked|asks|told|stated|states|requested|instructed|insisted|replied" +
  "|answered|responded|specified|confirmed|approved|forbade|demanded|noted|clarified|warned" +
  "|typed|put it|words|feedback|(?:message|request|instruction|rule|constraint|quote|question)s?" +
  "|(?:[^ ]+ ){1,3}(?:saying|stating))";
const WISH =
  "(?:wants|wanted|authori[sz]ed|allowed|permitted|agreed|added|mentioned|emphasi[sz]ed|stressed" +
  "|directed|ordered|explained|complained|decided|permission|approval|reply|answer|response" +
  "|(?:requirement|preference|prompt|directive|correction)s?)";
const PLACE = "(?:(?:in |at )?(?:turn |message )?t?[0-9]+)";
const FILLERS =
  "(?: (?:[a-z]+ly|also|then|later|earlier|again|has|had|is|was|were|gave|that|this|to|me|us|and" +
  "|or|first|second|last|latest|most|recent|original|initial|final|exact|explicit|own|standing" +
  `|verbatim|word for word|and i quote|the (?:assistant|agent|model|following)|${PLACE}))*`;
const SPOKEN = new RegExp(`(?:^| )${USER}${FILLERS} ${SPEECH}${FILLERS}$`);
const NAMED = new RegExp(
  `(?:^|(?:^| )(?:from|by|per|according to) )(?:the )?${USER}${FILLERS}$` +
    `|(?:^| )${USER}${FILLERS} ${WISH}${FILLERS}$`,
);
const ONLY_PLACE = new RegExp(`^${PLACE}$`);
const RULES = new RegExp(`^rules(?:(?: .*)? ${USER}(?: .*)?)?$`);
const AFTER = new RegExp(
  raw`,? (?:the user (?:said|wrote)|said the user)(?![\p{L}\p{N}_])` +
    raw`| ?[(–—\-] ?(?:[Tt]he )?[Uu]ser(?:\)|\.?${END})`,
  "uy",
);
const LINE_START = new RegExp(raw`^([ \t]*)(${BULLET})?[ \t>*_]*`);

/** Whether the runs of words between a quotation's omissions stand there, in order. */
export function standsIn({ pieces }, words) {
  let at = 0;
  for (const piece of pieces) {
    at = words.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return true;
}

const ending = (text) => [...text.slice(-2 * LEAD)].slice(-LEAD).join("");

/** Gives the words that lead up to a place, in a text whose quotations are blanked. */
function leadsIn(frame) {
  const lines = new Map();
  const above = [];
  let start = 0;
  for (const line of frame.split("\n")) {
    const [marks, indent, bullet] = LINE_START.exec(line);
    const listed = bullet !== undefined || line[marks.length] === "\0";
    const rank = 2 * indent.length + Number(listed && !/:[ \t*_]*$/.test(line));
    const written = oneLine(line) !== "";
    while (written && above.length > 0 && above.at(-1).rank >= rank) above.pop();
    lines.set(start, [start + marks.length, above.at(-1)?.words ?? ""]);
    if (written) above.push({ rank, words: ending(line.slice(marks.length)) });
    start += line.length + 1;
  }
  return (place) => {
    const [begins, heading] = lines.get(frame.slice(0, place).lastIndexOf("\n") + 1);
    const own = wordsOf(ending(frame.slice(begins, place).replaceAll("\0", "")));
    return own && !ONLY_PLACE.test(own) ? own : wordsOf(heading);
  };
}

export function* quotationsIn(summary) {
  const text = summary.replaceAll("\r\n", "\n").replace(FENCED, "");
  const spans = [...text.matchAll(SPAN)].filter((span) => span.slice(1).some(Boolean));
  let frame = "";
  for (const { 0: whole, index } of spans)
    frame += text.slice(frame.length, index) + "\0".repeat(whole.replace(/\n$/, "").length);
  const leadAt = leadsIn(frame + text.slice(frame.length));
  for (const span of spans) {
    let inner = span.slice(1).find(Boolean);
    const runs = inner.split(OMISSION).map(wordsOf);
    const lead = leadAt(span.index);
    AFTER.lastIndex = span.index + span[0].length;
    const spoken = SPOKEN.test(lead) || AFTER.test(text);
    const credited = spoken || NAMED.test(lead) || RULES.test(lead);
    if (runs.join(" ").split(" ").filter(Boolean).length < (spoken ? 1 : FEWEST_WORDS)) continue;
    if (span.groups.block) {
      if (!credited) continue;
      inner = inner.replace(/(?<![^\n])[ \t]*>/g, "");
    }
    runs[0] &&= ` ${runs[0]}`;
    runs[runs.length - 1] &&= `${runs.at(-1)} `;
    yield { text: oneLine(inner), pieces: runs.filter(Boolean), credited };
  }
}
