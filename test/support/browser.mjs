import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((what) => `--disable-${what}`);

/** The path of $CHROMIUM or of one on the PATH, or undefined. */
export const chromiumPath =
  process.env.CHROMIUM ??
  process.env.PATH.split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .find(existsSync);

export const launchChromium = (...flags) =>
  chromium.launch({ executablePath: chromiumPath, args: [...QUIET, '--no-first-run', ...flags] });
