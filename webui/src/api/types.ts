// The API's types. `npm run generate` writes generated.ts from the specs in protocol/.
import type { CommandData, Span } from "./generated";

export type * from "./generated";

/** Lines, each a list of spans. */
export type RichText = Span[][];
export type TensorList = CommandData["list_tensors"];
export type Tensor = TensorList["tensors"][number];
