export const invitation = (link: string): string[] => [
  'Open the console with this link. It works once, within 15 minutes:',
  `  ${link}`,
];
