import { markParts, type Piece } from "../lib/find";
import "./Marked.css";

export function drawPieces(pieces: readonly Piece[] = []) {
  return pieces.map(({ text, isMatch }) => (isMatch ? <mark class="found">{text}</mark> : text));
}

/** Text in which what a search has found stands out. */
export function Marked({ text, finder }: { text: string; finder: RegExp | null }) {
  return <>{finder === null ? text : drawPieces(markParts([text], finder)[0])}</>;
}
