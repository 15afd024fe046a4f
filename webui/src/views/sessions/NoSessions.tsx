import { Icon } from "../../components/Icon";
import { Message } from "../../components/Message";
import { useIsLive } from "../../state/server";
import { AttachHelp } from "./AttachHelp";

export function NoSessions({ onNew }: { onNew(): void }) {
  return (
    <Message title="No jobs yet">
      <AttachHelp />
      <p class="no-sessions-or">Or let this server run one, from an example or a spec of your own.</p>
      <div class="actions">
        <button type="button" class="button primary" disabled={!useIsLive()} onClick={onNew}>
          <Icon name="plus" />
          New session
        </button>
      </div>
    </Message>
  );
}
