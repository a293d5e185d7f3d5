"""Goes from a failing test to an applied fix with the official MCP client. Usage: agent.py CARGO_REPAIR"""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import TextContent

SOURCE = """\
pub fn is_adult(age: u8) -> bool {
    age > 18
}

pub fn initials(name: &str) -> String {
    name.to_owned()
}

pub fn first(items: &[u8]) -> u8 {
    items[0]
}

#[test]
fn ages() {
    assert_eq!([17, 18, 19].map(is_adult), [false, true, true]);
}

#[test]
fn names() {
    assert_eq!(initials("Ada King"), "AK");
}
"""
PATCH = "fn initials(name: &str) -> String {\n    name.split(' ').filter_map(|it| it.chars().next()).collect()\n}"


class Agent:
    def __init__(self, session: ClientSession) -> None:
        self.session = session
        self.stages: list[str] = []

    async def hear(self, progress: float, total: float | None, message: str | None) -> None:
        self.stages.append(message or "")

    async def expect(self, words: list[str], tool: str, *, fails: bool = False, **arguments: object) -> None:
        result = await self.session.call_tool(tool, arguments, progress_callback=self.hear)
        text = "".join(part.text for part in result.content if isinstance(part, TextContent))
        assert bool(result.is_error) == fails and all(word in text for word in words), f"{tool}: {text}"

    async def cancel(self, tool: str, stage: str) -> None:
        call = asyncio.create_task(self.session.call_tool(tool, {}, progress_callback=self.hear))
        self.stages.clear()
        while not any(it.startswith(stage) for it in self.stages):
            assert not call.done(), call.result()
            await asyncio.sleep(0.01)
        call.cancel()


async def repair(tool: Path, package: Path) -> None:
    server = StdioServerParameters(command=str(tool), args=["mcp"], cwd=package, env=dict(os.environ))
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        tools = (await session.list_tools()).tools
        assert len(tools) == 5 and all(it.description for it in tools), tools
        agent = Agent(session)

        await agent.cancel("diagnose", "Observing")
        await agent.expect(["no fix `1.1`"], "apply_fix", fails=True, id="1.1")
        await agent.expect(["fix 1.1", "age >= 18", "suspect 1: `initials`"], "diagnose")
        place = {"test": "ages", "file": "src/lib.rs", "line": 2}
        await agent.expect(["3 times", "2: age = 18, age / 2 = 9"], "values", expressions=["age", "age / 2"], **place)
        await agent.expect(["cannot find value `size`"], "values", fails=True, expressions=["size"], **place)
        await agent.expect(["index out of bounds", "subject::first"], "find_faults")

        await agent.expect(["changes a test"], "judge_patch", fails=True, patch="fn names() {}")
        await agent.expect(["p1 does not pass", "cures `names`", "fails `ages`"], "judge_patch", patch=PATCH)
        assert (package / "src/lib.rs").read_text() == SOURCE
        await agent.expect(["applied p1", "judged to have 1 fault"], "apply_fix", id="p1")
        await agent.expect(["applied fix 1.1"], "apply_fix", id="1.1")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder, "subject")
        (package / "src").mkdir(parents=True)
        (package / "Cargo.toml").write_text('[package]\nname = "subject"\nedition = "2021"\n[workspace]\n')
        (package / "src/lib.rs").write_text(SOURCE)
        asyncio.run(asyncio.wait_for(repair(Path(sys.argv[1]).resolve(), package), 300))
        subprocess.run(["cargo", "test", "--quiet"], cwd=package, check=True)


if __name__ == "__main__":
    main()
