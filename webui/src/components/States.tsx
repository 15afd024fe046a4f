// What stands in for content that is absent, late or broken. Each fills the room that it is given.
import type { ComponentChildren } from "preact";
import { useIsLive } from "../state/server";
import { Icon, type IconName } from "./Icon";
import "./States.css";

/** The children say why, and offer the way on. */
export function Empty({ title, icon, children }: { title: string; icon?: IconName; children?: ComponentChildren }) {
  return (
    <div class="state">
      {icon && <Icon name={icon} />}
      <p class="state-title">{title}</p>
      {children && <div class="state-detail">{children}</div>}
    </div>
  );
}

/** It appears only after a moment, so that a quick answer does not flash. */
export function Loading({ what }: { what?: string }) {
  const text = useIsLive() ? `Loading${what ? ` ${what}` : ""}…` : "Waiting for the server…";
  return (
    <div class="state state-loading" aria-busy="true">
      <span class="spinner" />
      <p class="state-detail">{text}</p>
    </div>
  );
}

interface FailureProps {
  title?: string;
  error: string;
  retry?: () => void;
}

export function Failure({ title = "This could not be shown", error, retry }: FailureProps) {
  return (
    <div class="state state-failure" role="alert">
      <Icon name="alert" />
      <p class="state-title">{title}</p>
      <p class="state-detail">{error}</p>
      {retry && (
        <button type="button" class="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}
