const longestHeld = 65_536;

/** Lets text through in whole lines and whole PEM blocks, because the ledger can mask a secret only within one event. */
export class WholeLines {
  #held = '';

  /** What is held afterwards does not depend on how the text was divided, so a stream can be read again from its start. */
  add(text: string): string {
    let ready = '';
    for (const line of text.split(/(?<=\n)/)) {
      this.#held += line;
      const excess = this.#held.length - (this.#held.length % longestHeld);
      ready += this.#held.slice(0, excess);
      this.#held = this.#held.slice(excess);
      const inBlock = this.#held.lastIndexOf('-----BEGIN ') > this.#held.lastIndexOf('-----END ');
      if (line.endsWith('\n') && !inBlock) ready += this.rest();
    }
    return ready;
  }

  rest(): string {
    const held = this.#held;
    this.#held = '';
    return held;
  }
}
