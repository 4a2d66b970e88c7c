// Whether the English text before a quotation (its lead-in) credits it to the user. This is a port
// of part of `_audit/quotations.py`, which gives the reasons.

import { lastCharacters, wordsOf } from "./words.js";

const LEAD_IN_LENGTH = 200;

const USER = "(?:users?|humans?|persons?)";
const SPEECH =
  "(?:said|says|wrote|writes|asked|asks|told|stated|states|requested|instructed|insisted|replied" +
  "|answered|responded|specified|confirmed|approved|forbade|demanded|noted|clarified|warned" +
  "|typed|put it|words|feedback|(?:message|request|instruction|rule|constraint|quote|question)s?)";
const WISH =
  "(?:wants|wanted|authori[sz]ed|allowed|permitted|agreed|added|mentioned|emphasi[sz]ed|stressed" +
  "|directed|ordered|explained|complained|decided|permission|approval|reply|answer|response" +
  "|(?:requirement|preference|prompt|directive|correction)s?)";
const NUMBER = "(?:(?:in |at )?(?:turn |message )?t?[0-9]+)";
const FILLERS =
  "(?: (?:[a-z]+ly|also|then|later|earlier|again|has|had|is|was|were|gave|that|this|to|me|us|and" +
  "|or|first|second|last|latest|most|recent|original|initial|final|exact|explicit|own|standing" +
  "|verbatim|word for word|and i quote|saying|stating|the (?:assistant|agent|model|following)" +
  `|${NUMBER}))*`;
const SAID = new RegExp(`(?:^| )${USER}(?! was | were | is )${FILLERS} ${SPEECH}${FILLERS}$`);
const SAID_AFTER =
  /,? (?:the user (?:said|wrote)|said the user)(?![\p{L}\p{N}_])| ?[(–—-] ?(?:[Tt]he )?[Uu]ser(?:\)|\.?(?![^\n]))/uy;
const NAMED = new RegExp(
  `(?:^|(?:^| )(?:from|by|per|according to) )(?:the )?${USER}${FILLERS}$` +
    `|(?:^| )${USER}${FILLERS} ${WISH}${FILLERS}$` +
    `|^rules(?:(?: .*)? ${USER}(?: .*)?)?$`,
);
const NUMBERING = new RegExp(`^(?:${NUMBER}(?: |$))+`);

/**
 * Gives "said", "named" or "". `end` is where the quotation ends in the text.
 * @param {string} leadIn
 * @param {string} text
 * @param {number} end
 */
export function credit(leadIn, text, end) {
  SAID_AFTER.lastIndex = end;
  if (SAID.test(leadIn) || SAID_AFTER.test(text)) return "said";
  return NAMED.test(leadIn) ? "named" : "";
}

/** @param {string} line */
const lastWords = (line) => wordsOf(lastCharacters(line, LEAD_IN_LENGTH)).replace(NUMBERING, "");

/**
 * Each quotation's lead-in, or else its heading. `gaps` are the texts between the quotations.
 * @param {string[]} gaps
 */
export function leadIns(gaps) {
  let [heading, words] = ["", ""];
  return gaps.map((gap, index) => {
    const lines = gap.split("\n");
    const last = lines.pop();
    if (lines.length > 0) [heading, words] = [words ? "" : heading, ""];
    for (const line of lines.slice(index > 0 ? 1 : 0)) heading = lastWords(line) || heading;
    words = lastWords(`${words} ${last}`);
    return words || heading;
  });
}
