"""The tools. Each public class is one, but for those of `ui`."""
