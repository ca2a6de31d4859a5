// Light or dark: the reader's choice, else the system's.
import {repaintPlots} from './chart.js';

const KEY = 'joulebook.theme';

export function startTheme(chooser) {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const apply = () => {
    document.documentElement.dataset.theme = chooser.value || (system.matches ? 'dark' : 'light');
    repaintPlots();
  };
  chooser.value = localStorage.getItem(KEY) ?? '';
  chooser.addEventListener('change', () => {
    localStorage.setItem(KEY, chooser.value);
    apply();
  });
  system.addEventListener('change', apply);
  apply();
}
