import type { Export } from "../api/types";

/** Long enough for the browser to start saving, also where it first asks for a folder. */
const KEPT_MS = 60_000;

/** The files that a command's `-w` and `>` made. */
export function exportsOf(data: object): Export[] {
  const made: { export?: Export; text_export?: Export } = data;
  return [made.export, made.text_export].filter((file) => file !== undefined);
}

/** From a blob, because a link to the server would need the token in its address, and so in the browser's history. */
export function saveFile(name: string, contents: Blob): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(contents);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEPT_MS);
}
