export type TokenKind = "comment" | "string" | "key" | "number" | "keyword" | "call";

/** A stretch of one line. Joined, a line's tokens give its text back. */
export interface Token {
  text: string;
  kind: TokenKind | null;
}

const words = (list: string) => new RegExp(`\\b(?:${list.replaceAll(" ", "|")})\\b`);
const NUMBER = /\b(?:0[xX][\da-fA-F]+|\d[\d_]*(?:\.\d*)?(?:[eE][+-]?\d+)?)[a-zA-Z]*/;
const CALL = /\b[A-Za-z_]\w*(?=\()/;
// An open string or comment runs to its line's or the file's end, so that no pattern has to try again further on.
const DOUBLE_QUOTED = /"(?:[^"\\\n]|\\[\s\S])*"?/;
const SINGLE_QUOTED = /'(?:[^'\\\n]|\\[\s\S])*'?/;

const C_WORDS =
  "auto bool break case char const continue default do double else enum extern false float for goto if inline int " +
  "long NULL restrict return short signed size_t sizeof static struct switch true typedef union unsigned void volatile while";
const PYTHON_WORDS =
  "and as assert async await break class continue def del elif else except False finally for from global if import " +
  "in is lambda None nonlocal not or pass raise return self True try while with yield";

type Grammar = [TokenKind, RegExp][];

const GRAMMARS: [RegExp, Grammar][] = [
  [
    /\.json[c5l]?$/i,
    [
      ["string", DOUBLE_QUOTED],
      ["number", NUMBER],
      ["keyword", words("true false null")],
    ],
  ],
  [
    /\.(?:py[iw]?|ipynb)$/i,
    [
      ["comment", /#.*/],
      ["string", /"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)/],
      ["string", DOUBLE_QUOTED],
      ["string", SINGLE_QUOTED],
      ["keyword", words(PYTHON_WORDS)],
      ["number", NUMBER],
      ["call", CALL],
    ],
  ],
  [
    /\.(?:[ch](?:pp|xx)?|cc|cuh?)$/i,
    [
      ["comment", /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/],
      ["string", DOUBLE_QUOTED],
      ["string", SINGLE_QUOTED],
      ["keyword", /#\w+/],
      ["keyword", words(C_WORDS)],
      ["number", NUMBER],
      ["call", CALL],
    ],
  ],
];

function* scan(text: string, grammar: Grammar, hasKeys: boolean): Generator<Token> {
  const colon = /\s*:/y;
  let end = 0;
  for (const match of text.matchAll(new RegExp(grammar.map(([, { source }]) => `(${source})`).join("|"), "g"))) {
    yield { text: text.slice(end, match.index), kind: null };
    end = colon.lastIndex = match.index + match[0].length;
    const kind = grammar.find((_, position) => match[position + 1] !== undefined)?.[0] ?? null;
    yield { text: match[0], kind: hasKeys && kind === "string" && colon.test(text) ? "key" : kind };
  }
  yield { text: text.slice(end), kind: null };
}

/** The tokens of each line. The file's name chooses JSON, Python or C, and any other file stays plain. */
export function highlight(file: string, lines: readonly string[]): Token[][] {
  const grammar = GRAMMARS.find(([names]) => names.test(file));
  const text = lines.join("\n");
  const tokens = grammar ? scan(text, grammar[1], grammar === GRAMMARS[0]) : [{ text, kind: null }];
  const result: Token[][] = [[]];
  for (const { text, kind } of tokens) {
    text.split("\n").forEach((part, position) => {
      if (position > 0) result.push([]);
      if (part !== "") result.at(-1)?.push({ text: part, kind });
    });
  }
  return result;
}
