import { chromium } from 'playwright-core';
import { findBrowser, NO_BROWSER } from '../../../scripts/set-up/browser.js';

export function launchChromium() {
  const executablePath = findBrowser();
  if (!executablePath) throw new Error(NO_BROWSER);
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
