import { expect, test } from "vitest";
import { patched } from "../src/lib/link";
import { arrangementOf, choosing, nextSort, type SortKey } from "../src/views/tensors/arrangement";
import { revealing, withScope } from "../src/views/tensors/folding";

test("an incident opens on its damage, unless the address asks for something else", () => {
  expect(arrangementOf({}, true).only).toBe("non_finite");
  expect(arrangementOf({}, false).only).toBe("all");
  const requests: Record<string, string>[] = [{ only: "all" }, { q: "weights" }, { tensor: "x:0" }];
  for (const params of requests) expect(arrangementOf(params, true).only).toBe("all");
});

test("nonsense in the address gives the usual list", () => {
  expect(arrangementOf({ only: "constructor", sort: "-nope", layout: "pie" }, false)).toEqual(arrangementOf({}, false));
});

test("a column sorts the useful way first, then the other, then not at all", () => {
  const cycle = (key: SortKey) => {
    let sort: string | null = null;
    return [1, 2, 3].map(() => {
      sort = nextSort(arrangementOf(sort === null ? {} : { sort }, false), key);
      return sort;
    });
  };
  expect(cycle("name")).toEqual(["name", "-name", null]);
  expect(cycle("max")).toEqual(["-max", "max", null]);
});

test("opening and closing a tensor leaves the list as it was, and clears the viewer's parameters", () => {
  const choose = (params: Record<string, string>, tensor: string | null) =>
    patched(
      { session: "s", view: "tensors", params },
      { params: choosing(params, arrangementOf(params, true), tensor) },
    ).params;
  expect(choose({ stop: "3" }, "a:0")).toEqual({ stop: "3", only: "non_finite", tensor: "a:0" });
  expect(choose({ tensor: "a:0", at: "1,2", sort: "op" }, "b:0")).toEqual({ sort: "op", tensor: "b:0" });
  expect(choose({ tensor: "a:0", at: "1,2" }, null)).toEqual({ only: "all" });
});

test("revealing a tensor opens the scopes above it, whichever way the others are", () => {
  expect(revealing({ expanded: false, toggled: ["a", "z"] }, "a.b/c:0").toggled).toEqual(["z", "a", "a.b"]);
  const partly = withScope(withScope({ expanded: true, toggled: [] }, "a.b", false), "z", false);
  expect(revealing(partly, "a.b/c:0")).toEqual({ expanded: true, toggled: ["z"] });
});
