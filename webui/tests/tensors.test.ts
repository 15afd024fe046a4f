import { expect, test } from "vitest";
import { splitName, valueKinds } from "../src/lib/tensors";
import { summary } from "./samples";

test("a name splits after its scope, which a layer's variables share with its other nodes", () => {
  expect(splitName("bert/layer_7/query/MatMul:0")).toEqual({ scope: "bert/layer_7/query/", leaf: "MatMul:0" });
  expect(splitName("bert/query/weights/Variable:0")).toEqual({ scope: "bert/query/", leaf: "weights/Variable:0" });
  expect(splitName("a/weights/Variable/Adam:0")).toEqual({ scope: "a/weights/Variable/", leaf: "Adam:0" });
  expect(splitName("Softmax:0")).toEqual({ scope: "", leaf: "Softmax:0" });
});

test("the values that no count covers are positive", () => {
  const kinds = valueKinds(summary({ negative: 2, negative_inf: 1, nan: 3 }));
  expect(kinds.map(({ count, label }) => `${count} ${label}`)).toEqual(["1 -Inf", "2 negative", "4 positive", "3 NaN"]);
});
