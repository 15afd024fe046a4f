import { expect, test } from "vitest";
import { parseLink, pastedToken, sessionFragment } from "../src/lib/link";

test.each(["#token=t&session=s", "?token=t&session=s", "?token=t#session=s"])("the link %s is read", (ending) => {
  expect(parseLink(new URL(`http://host.invalid/${ending}`))).toEqual({ token: "t", session: "s" });
});

test("any id survives the address bar", () => {
  expect(parseLink({ hash: sessionFragment("a&token=b #"), search: "" })).toEqual({
    token: null,
    session: "a&token=b #",
  });
});

test("a token can be pasted alone or in its link", () => {
  expect([" abc\n", "http://host.invalid/#token=abc&session=1"].map(pastedToken)).toEqual(["abc", "abc"]);
});
