LOOPS: str
