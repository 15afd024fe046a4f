import { useState } from "preact/hooks";
import { Icon } from "../../components/Icon";
import { Segmented } from "../../components/Segmented";
import { token } from "../../state/route";

const STARTS = [
  { value: "python -m trainstop train.py", label: "PyTorch" },
  { value: "trainstop train examples/debug_mnist.json --paused", label: "A spec" },
] as const;

function commands(secret: string, start: string): string {
  const url = new URL(".", document.baseURI).href.replace(/\/$/, "");
  return `export TRAINSTOP_URL=${url}\nexport TRAINSTOP_TOKEN=${secret}\n${start}`;
}

/** The token stays off the screen, unless the clipboard is out of reach, as it is on a plain http:// host. */
export function AttachHelp() {
  const [copy, setCopy] = useState<"no" | "done" | "refused">("no");
  const [start, setStart] = useState<(typeof STARTS)[number]["value"]>(STARTS[0].value);
  const whole = commands(token.value ?? "", start);

  function choose(next: typeof start): void {
    setStart(next);
    if (copy === "done") setCopy("no");
  }

  async function copyCommands(): Promise<void> {
    try {
      await navigator.clipboard.writeText(whole);
      setCopy("done");
    } catch {
      setCopy("refused");
    }
  }

  return (
    <div class="attach-help">
      <p>A job dials in, and appears here as soon as it does. Run this where it trains:</p>
      <Segmented label="Kind of job" value={start} options={STARTS} onChange={choose} />
      <div class="code-block attach-commands">
        <pre>{copy === "refused" ? whole : commands("••••••••", start)}</pre>
        <button type="button" class="button" onClick={copyCommands}>
          {copy === "done" && <Icon name="check" />}
          {copy === "done" ? "Copied" : "Copy"}
        </button>
      </div>
      <p class="dim" aria-live="polite">
        {copy === "refused"
          ? "The browser refused the clipboard, so copy the lines by hand."
          : "The copy holds the token."}{" "}
        If you came through a tunnel, give the job the address that <code>trainstop link</code> prints.
      </p>
    </div>
  );
}
