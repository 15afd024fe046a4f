/** A stretch of a sentence. One that names a tensor has it, and the element's index if it gives one. */
export interface Part {
  text: string;
  tensor?: string;
  at?: string;
}

/** Finds the `tensors` in a sentence, also where it names only their node, so that they can be links. */
export function findMentions(sentence: string, tensors: readonly string[]): Part[] {
  const named = new Map(tensors.map((tensor) => [tensor, tensor]));
  for (const tensor of tensors) {
    // A node with a plain name, such as "loss", could be an ordinary word.
    if (tensor.includes("/") && tensor.endsWith(":0")) named.set(tensor.slice(0, -2), tensor);
  }
  named.delete("");
  if (named.size === 0) return [{ text: sentence }];
  const names = [...named.keys()].sort((a, b) => b.length - a.length);
  const choice = names.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const parts: Part[] = [];
  let end = 0;
  for (const match of sentence.matchAll(new RegExp(`(?<![\\w/])(${choice})(?![\\w/])(?:\\[([\\d, ]+)\\])?`, "g"))) {
    const [text, name = "", index] = match;
    parts.push({ text: sentence.slice(end, match.index) });
    parts.push({ text, tensor: named.get(name) ?? name, ...(index && { at: index.replaceAll(" ", "") }) });
    end = match.index + text.length;
  }
  return [...parts, { text: sentence.slice(end) }].filter(({ text }) => text !== "");
}
