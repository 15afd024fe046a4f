import { Message } from "../../components/Message";

export function NoSessions() {
  const url = new URL(".", document.baseURI).href.replace(/\/$/, "");
  return (
    <Message title="No jobs yet">
      <p>A job dials in, and appears here as soon as it does. To attach one, tell it where this server is:</p>
      <pre class="code-block">
        {`export TRAINSTOP_URL=${url}\nexport TRAINSTOP_TOKEN=…\ntrainstop train examples/debug_mnist.json --paused`}
      </pre>
      <p class="dim">
        The token is in the link that <code>trainstop link</code> prints. If you came through a tunnel, give the job the
        address in that link too.
      </p>
    </Message>
  );
}
