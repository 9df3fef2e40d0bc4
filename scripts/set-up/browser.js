import { existsSync } from 'node:fs';
import { findOnPath, installWithApt, mayUseApt } from './programs.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const ON_MACOS = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

export const NO_BROWSER = "The console's tests need Chromium or Chrome. Install one, or name it in RUNLEDGER_CHROMIUM.";

export const findBrowser = () =>
  process.env.RUNLEDGER_CHROMIUM || (NAMES.map(findOnPath).find(Boolean) ?? ON_MACOS.find(existsSync));

/** Installs Chromium if it is missing and can be installed, and says whether there is a browser. */
export function ensureBrowser() {
  if (!findBrowser() && mayUseApt()) {
    console.error('Installing Chromium with apt-get...');
    installWithApt('chromium', 'fonts-dejavu-core');
  }
  return findBrowser() !== undefined;
}
