import type { ComponentChildren } from "preact";
import "./Message.css";

/** What fills the page when there is no session to show. */
export function Message({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="message">
      <h1>{title}</h1>
      {children}
    </div>
  );
}
