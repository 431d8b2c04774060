export interface Input {
  /** The next line with its newline, the unfinished rest at the end, and then undefined. */
  readLine(): Promise<string | undefined>;
  readAll(): Promise<string>;
}

export class Pipe implements Input {
  private buffer = "";
  private closed = false;
  private readers: (() => void)[] = [];

  static of(text: string): Pipe {
    const pipe = new Pipe();
    pipe.write(text);
    pipe.close();
    return pipe;
  }

  write(text: string): void {
    this.buffer += text;
    this.wake();
  }

  close(): void {
    this.closed = true;
    this.wake();
  }

  async readLine(): Promise<string | undefined> {
    while (!this.closed && !this.buffer.includes("\n")) await this.change();
    return this.take(this.buffer.indexOf("\n") + 1 || this.buffer.length) || undefined;
  }

  async readAll(): Promise<string> {
    while (!this.closed) await this.change();
    return this.take(this.buffer.length);
  }

  private take(length: number): string {
    const text = this.buffer.slice(0, length);
    this.buffer = this.buffer.slice(length);
    return text;
  }

  private change(): Promise<void> {
    return new Promise((resolve) => this.readers.push(resolve));
  }

  private wake(): void {
    for (const reader of this.readers.splice(0)) reader();
  }
}
