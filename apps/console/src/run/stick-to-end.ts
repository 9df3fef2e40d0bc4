const slackPx = 24;

/** Keeps a list at its end while its content grows, until the reader scrolls away and again once they are back. */
export function stickToEnd(list: HTMLElement | null): (() => void) | undefined {
  if (!list) return undefined;
  let isFollowing = true;
  let offset = 0;
  const track = (): void => {
    const { scrollTop, clientHeight, scrollHeight } = list;
    isFollowing = scrollTop + clientHeight >= scrollHeight - slackPx || (isFollowing && scrollTop >= offset);
    offset = scrollTop;
  };
  const observer = new ResizeObserver(() => {
    // The reader may have scrolled in this very frame.
    track();
    if (isFollowing) list.scrollTop = list.scrollHeight;
    track();
  });
  for (const element of [list, ...list.children]) observer.observe(element);
  list.addEventListener('scroll', track);
  return () => {
    observer.disconnect();
    list.removeEventListener('scroll', track);
  };
}
