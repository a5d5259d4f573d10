// Looks at the page and works it. This runs in a world of its own, where the page cannot replace what it calls.
// reader.py calls the functions of `tiptoe`.
var tiptoe = (() => {
  const LITTLE_TEXT = 200;
  const MOST_SCREENS = 50;
  const FOOTER_SCREENS = 3;
  const SHORT_ANIMATION_MS = 1000;
  const UNSEEN = 'script, style, noscript, template, head';
  const AROUND_CONTENT = 'nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo]';
  const WAITING_WORDS =
    /\b(loading|please wait|one moment|chargement|cargando|carregando|caricamento|wird geladen)\b|загрузка|加载中|読み込み中/i;
  const WAITING_SIGNS = '[aria-busy=true], [role=progressbar], [class*=spinner i], [class*=skeleton i]';
  const WAITING_NOTICE = new RegExp(`^(${WAITING_WORDS.source})(.{0,30}(…|[.]{3}))?$`, 'i');

  const sleep = ms => new Promise(resolve => setTimeout(resolve, ms));
  const nextFrame = () => Promise.race([new Promise(requestAnimationFrame), sleep(1000)]).then(() => sleep(0));
  const isShown = element => element.checkVisibility() || getComputedStyle(element).display === 'contents';
  const frameOf = element => (element.localName === 'iframe' && element.contentDocument) || null;

  // Ask watch.js a question.
  function ask(view, question, detail) {
    return !view.dispatchEvent(new CustomEvent(`tiptoe:${question}`, {cancelable: true, detail}));
  }

  // The document, its open shadow roots and the documents of its same-origin frames.
  function allRoots() {
    const roots = [document];
    for (const root of roots) {
      for (const element of root.querySelectorAll('*')) {
        const inner = element.shadowRoot ?? frameOf(element);
        if (inner) roots.push(inner);
      }
    }
    return roots;
  }

  const findAll = selector => allRoots().flatMap(root => [...root.querySelectorAll(selector)]);

  // A node's children as they are drawn: a host has those of its shadow root, a slot what is put in it.
  function drawnChildren(node) {
    if (node.shadowRoot) return node.shadowRoot.childNodes;
    const assigned = node.localName === 'slot' ? node.assignedNodes?.() : null;
    return assigned?.length ? assigned : node.childNodes;
  }

  // The text that the page shows as its content, up to about `length`, and whether it has a sign of waiting.
  function shownContent(length) {
    let text = '';
    let hasSign = false;
    function gather(node) {
      if (text.length >= length) return;
      if (node.nodeType === Node.TEXT_NODE && node.data.trim()) {
        text += node.data.trim() + ' ';
        hasSign ||= WAITING_NOTICE.test(node.data.trim());
      }
      if (node.nodeType !== Node.ELEMENT_NODE) return;
      if (node.matches(`${UNSEEN}, ${AROUND_CONTENT}`) || !isShown(node)) return;
      hasSign ||= node.matches(WAITING_SIGNS);
      const frameBody = frameOf(node)?.body;
      for (const child of frameBody ? [frameBody] : drawnChildren(node)) gather(child);
    }
    const content = [...document.querySelectorAll('main, [role=main]')].find(isShown) ?? document.body;
    if (content) gather(content);
    return {text, hasSign};
  }

  // Whether the page's content is still nothing, or only says that it is coming.
  function isPlaceholder() {
    const {text, hasSign} = shownContent(LITTLE_TEXT);
    return text.length < LITTLE_TEXT && (!text || hasSign || WAITING_WORDS.test(text));
  }

  // Whether the page has little content, or says of some part that it is coming.
  function looksUnfinished() {
    const {text, hasSign} = shownContent(Infinity);
    return text.length < LITTLE_TEXT || hasSign;
  }

  let changes = 0;
  let changedAt = 0;
  const observed = new WeakSet();
  const observer = new MutationObserver(noteChange);
  document.addEventListener('readystatechange', noteChange);

  function noteChange() {
    changes++;
    changedAt = performance.now();
  }

  // Have the observer watch every root, and return them.
  function observeAll() {
    const roots = allRoots();
    for (const root of roots.filter(root => !observed.has(root))) {
      observed.add(root);
      observer.observe(root, {subtree: true, childList: true, characterData: true});
      noteChange();
    }
    return roots;
  }

  function runningAnimations(roots) {
    return roots.flatMap(root => root.getAnimations()).filter(animation => animation.playState === 'running');
  }

  const endsWithin = ms => animation => animation.effect.getComputedTiming().endTime - animation.currentTime < ms;

  // An animation costs sixty frames a second, so skip to the end of a short one and pause an endless one.
  // A long one is left to run, since its end may turn a slide or send the visitor elsewhere.
  async function hurryAnimations(roots) {
    let hasFinishedOne = false;
    for (const animation of runningAnimations(roots)) {
      const {endTime} = animation.effect.getComputedTiming();
      if (endTime === Infinity) {
        animation.pause();
      } else if (endTime <= SHORT_ANIMATION_MS && animation.playbackRate) {
        animation.finish();
        hasFinishedOne = true;
      }
    }
    if (hasFinishedOne) await nextFrame(); // which is when the page is told
  }

  // Wait for the tasks that the page has queued. One that has no end of them counts as changing.
  function queuedTasks() {
    return scheduler.postTask(() => {}, {priority: 'background', signal: AbortSignal.timeout(200)}).catch(noteChange);
  }

  // The page's state as soon as it looks done, which is checked every `pollMs`, or else after `patienceMs`.
  // Waiting here is cheaper than being asked again, since each question crosses three processes.
  async function progress({pollMs, patienceMs, stillMs, soonMs, laterMs, leftMs, isReaction}) {
    let roots = observeAll();
    const askFrames = (question, ms) => roots.some(root => root.defaultView && ask(root.defaultView, question, ms));
    const hasWorkWithin = ms => askFrames('has-work-within', ms);
    const looksDone = () =>
      document.readyState === 'complete' && performance.now() >= changedAt + stillMs && !hasWorkWithin(soonMs);
    const end = performance.now() + patienceMs;
    const isOver = () => looksDone() || performance.now() >= end;
    for (;;) {
      await sleep(pollMs);
      await hurryAnimations(roots);
      if (!isOver()) continue;
      await queuedTasks();
      if (isOver()) break;
    }
    roots = observeAll();
    return {
      state: document.readyState,
      changes,
      unchangedMs: performance.now() - changedAt,
      hasWorkSoon: hasWorkWithin(soonMs),
      hasWorkLater: hasWorkWithin(laterMs) || runningAnimations(roots).some(endsWithin(laterMs)),
      expectsMore: isReaction
        ? askFrames('has-reaction-within', leftMs)
        : askFrames('has-timer-within', leftMs) && looksUnfinished(),
      isPlaceholder: isPlaceholder(),
    };
  }

  // A number that goes up when the page gains content, or shows content that was hidden.
  function size() {
    let total = 0;
    for (const root of allRoots()) {
      const top = root.body ?? root;
      total += (top.innerText ?? top.textContent ?? '').length + top.querySelectorAll('a, img').length;
    }
    return total;
  }

  // The window, and the tallest pane that scrolls by itself.
  function scrollers() {
    const overflows = element => element.scrollHeight > element.clientHeight + 1;
    const isPane = element =>
      element.clientHeight > 150 &&
      overflows(element) &&
      /auto|scroll/.test(getComputedStyle(element).overflowY) &&
      !element.closest(AROUND_CONTENT);
    const area = element => element.clientWidth * element.clientHeight;
    const [pane] = findAll('*').filter(isPane).sort((a, b) => area(b) - area(a));
    return [...new Set([document.scrollingElement, pane])].filter(element => element && overflows(element));
  }

  const scrolled = new Map(); // each element's end when it was last scrolled

  // Returns whether there was anywhere to go.
  async function scrollToEnd() {
    ask(self, 'forget-earlier-work'); // it has had its time, so only what the scrolling starts is waited for
    // A page that watches what comes into view must be shown each screen on the way.
    const jumps = !ask(self, 'watches-viewport');
    let moved = false;
    for (const element of scrollers()) {
      const end = element.scrollHeight - element.clientHeight;
      if (!jumps && end > scrolled.get(element)) {
        // Under a tall footer the list has grown above the view, so its new end has not been shown.
        const top = scrolled.get(element) - FOOTER_SCREENS * element.clientHeight;
        if (element.scrollTop > scrolled.get(element)) element.scrollTo({top, behavior: 'instant'});
      }
      const start = element.scrollTop;
      const step = jumps ? end : Math.max(element.clientHeight, (end - start) / MOST_SCREENS);
      for (let top = start; top < end - 1; top += step) {
        element.scrollTo({top: Math.min(top + step, end), behavior: 'instant'});
        if (element.scrollTop === start) break;
        moved = true;
        scrolled.set(element, end);
        await nextFrame();
      }
    }
    if (!moved && !jumps) await nextFrame(); // observers are told what is in view only when it is drawn
    return moved || !jumps;
  }

  async function scrollBack() {
    for (const element of scrolled.keys()) element.scrollTo({top: 0, behavior: 'instant'});
    await nextFrame();
  }

  async function scrollOneScreen(direction, selector) {
    const element = selector ? findAll(selector)[0] : (scrollers()[0] ?? document.documentElement);
    element?.scrollBy({top: element.clientHeight * (direction === 'up' ? -1 : 1), behavior: 'instant'});
    await nextFrame();
    return Boolean(element);
  }

  // Null if the browser cannot read the selector.
  function has(selector) {
    try {
      return findAll(selector).length > 0;
    } catch {
      return null;
    }
  }

  // Click the first match that a visitor could click, or every one. Returns whether there was any.
  function click(selector, all) {
    ask(self, 'forget-earlier-work');
    const matches = findAll(selector).filter(element => isShown(element) && !element.disabled);
    for (const element of all ? matches : matches.slice(0, 1)) {
      const mouse = type => element.dispatchEvent(new PointerEvent(type, {bubbles: true, cancelable: true, composed: true}));
      ['pointerdown', 'mousedown'].forEach(mouse);
      element.focus({preventScroll: true});
      ['pointerup', 'mouseup', 'click'].forEach(mouse);
    }
    return matches.length > 0;
  }

  // A copy of `node` in the inert document `into`, with shadow roots and frames as ordinary elements.
  function flatten(node, into) {
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches('template')) return into.importNode(node, true);
    const isInShadow = node.getRootNode().host !== undefined;
    const isInFrame = node.ownerDocument !== document;
    if ((isInShadow || isInFrame) && node.matches(`${UNSEEN}, link, base`)) return '';
    const copy = isInShadow && node.localName === 'slot' ? into.createDocumentFragment() : into.importNode(node);
    for (const child of drawnChildren(node)) copy.append(flatten(child, into));
    for (const name of isInFrame ? ['href', 'src'] : []) {
      if (copy.hasAttribute?.(name) && typeof node[name] === 'string') copy.setAttribute(name, node[name]);
    }
    const frameBody = frameOf(node)?.body;
    if (!frameBody?.hasChildNodes() || !isShown(node)) return copy;
    const content = into.createElement('div');
    content.dataset.frame = node.contentDocument.URL;
    for (const child of drawnChildren(frameBody)) content.append(flatten(child, into));
    const both = into.createDocumentFragment();
    both.append(copy, content);
    return both;
  }

  // The page's address, and its HTML or null if that is over `limit` bytes.
  function serialise(limit) {
    // After history.pushState, relative links no longer start from the URL that was fetched.
    const fetched = performance.getEntriesByType('navigation')[0]?.name ?? document.URL;
    if (document.URL.split('#')[0] !== fetched.split('#')[0] && !document.querySelector('base[href]')) {
      document.head?.prepend(Object.assign(document.createElement('base'), {href: document.URL}));
    }
    let top = document.documentElement;
    if (top && allRoots().length > 1) top = flatten(top, document.cloneNode());
    const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : '';
    const html = doctype + (top?.outerHTML ?? '');
    const isTooLong = html.length > limit || (3 * html.length > limit && new TextEncoder().encode(html).length > limit);
    return {url: document.URL, html: isTooLong ? null : html.toWellFormed()};
  }

  // Undo what watch.js did to spare the painting.
  async function paint() {
    const isOurs = sheet => sheet.cssRules[0]?.cssText.includes('--tiptoe');
    for (const root of allRoots()) root.adoptedStyleSheets = [...root.adoptedStyleSheets].filter(sheet => !isOurs(sheet));
    await nextFrame();
  }

  // Stop the page's timers. Returns whether nothing is left that could make it run again.
  function putToRest() {
    // From this address, the app's next route would be a jump within this page.
    // And a page at this address would be a reload, which keeps the history's state.
    if (document.URL.includes('#') || history.state !== null) {
      history.replaceState(null, '', new URL('/?tiptoe-left', document.URL));
    }
    ask(self, 'cancel-timers');
    return !ask(self, 'has-work-within', Infinity) && !frames.length && !runningAnimations([document]).length;
  }

  return {
    paint, putToRest, progress, looksUnfinished, size, scrollToEnd, scrollBack, scrollOneScreen, has, click, serialise,
  };
})();
