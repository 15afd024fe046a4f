import { useEffect, useState } from "preact/hooks";

/** Seconds since 1970. The component is drawn again every `seconds`, while the page can be seen. */
export function useNow(seconds: number): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTicks((ticks) => ticks + 1), seconds * 1000);
    return () => clearInterval(timer);
  }, [seconds]);
  return Date.now() / 1000;
}
