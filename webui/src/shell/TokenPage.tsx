import { useState } from "preact/hooks";
import { Message } from "../components/Message";
import { pastedToken } from "../lib/link";
import { giveToken } from "../state/route";

export function TokenPage({ refused }: { refused: boolean }) {
  const [text, setText] = useState("");

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    giveToken(pastedToken(text));
    setText("");
  }

  return (
    <main class="window">
      <Message title={refused ? "The server refused this token" : "This server needs its token"}>
        <p>
          {refused
            ? "The link may have been cut short, or may belong to another trainstop server."
            : "The token is part of the link that trainstop printed when it started."}{" "}
          To print the link again, run this on the server's machine:
        </p>
        <pre class="code-block">trainstop link</pre>
        <p>Open that link, or paste it here.</p>
        <form onSubmit={submit}>
          <input
            class="field"
            type="password"
            aria-label="Link or token"
            placeholder="Link or token"
            autocomplete="off"
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
          <button type="submit" class="button primary" disabled={text.trim() === ""}>
            Connect
          </button>
        </form>
      </Message>
    </main>
  );
}
