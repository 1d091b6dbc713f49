using System.Text.RegularExpressions;

// The methods that the shared cases leave out. These share the lab.
internal sealed class PhoneTests(Lab lab)
{
    public Task FilesOfSeveralChunksComeBackWhole() => lab.Test.RunAsync(async phone =>
    {
        var content = new byte[5 << 20];
        new Random(1).NextBytes(content);
        await phone.WriteFileAsync("/sdcard/Download/big.bin", content);
        Same(true, content.SequenceEqual(await phone.ReadFileAsync("/sdcard/Download/big.bin")));
        Same(content.Length, (await phone.ListFilesAsync("/sdcard/Download", "*.bin")).Single().Size);
        await Fails("FORBIDDEN", () => phone.WriteFileAsync("/sdcard/outside.bin", content));
    });

    public Task StateLogsAndNotificationsAreRead() => lab.Test.RunAsync(async phone =>
    {
        await phone.SetLocationAsync(51.5, -0.25);
        Same(51.5, (await phone.StateAsync(StateSection.Location)).Location.Latitude);
        await phone.ClearLocationAsync();
        await phone.ShowNotificationAsync("Lunch?", tag: "lunch");
        Same(true, (await phone.NotificationsAsync()).Any(shown => shown.Text == "Lunch?"));
        await Until(async () => (await phone.LogsAsync()).Count > 0);
        Same(0, (await phone.LogsAsync(tags: ["NoSuchTag"])).Count);
    });

    public Task ABatchIsFilmed() => lab.Test.RunAsync(async phone =>
    {
        var email = phone.Locator("testid=email");
        await phone.StartRecordingAsync();
        await phone.BatchAsync([new() { Act = new() { Action = new() { Fill = new() { Target = email.Selector, Text = "ada" } } } }]);
        Same("ada", await email.TextAsync());
        Same(true, File.ReadAllBytes((await phone.StopRecordingAsync($"{lab.Folder}/film/login.mp4")).Single()).Length > 0);
    });

    public Task ShorthandsMeanWhatTheyDoInDotnet() => lab.Test.RunAsync(async phone =>
    {
        const string Text = "José\u1680٣-]\\w";
        await phone.Locator("testid=email").FillAsync(Text);
        string[] patterns =
        [
            @"^\w{4}\s\d\W", @"^Jos\W", @"^\S{5}", @"^\D{6}", @"^[\w-.]{4}[\s][\d][\W]", @"^Jos[\W]", @"^Jos[^\W\d]", @"^[\S]{4}[^\S][^\D]",
            @"\\w$", @"^[]\w]{4}", @"^\[?\w{4,64}",
        ];
        foreach (var regex in patterns.Select(pattern => new Regex(pattern)))
        {
            Same((regex, regex.IsMatch(Text)), (regex, await phone.Locator("testid=email", regex).CountAsync() == 1));
        }
    });

    public Task AnotherPhonesLocatorIsRefused() => (lab.Test with { App = "" }).RunAsync(2, async phones =>
    {
        var (mine, theirs) = (phones[0].Locator("text=A"), phones[1].Locator("text=B"));
        Func<Task>[] uses =
        [
            () => mine.Or(theirs).CountAsync(),
            () => mine.DragToAsync(theirs),
            () => mine.ScrollIntoViewAsync(container: theirs),
            () => mine.CollectAsync(theirs),
            () => Expect(phones[0]).ToMatchScreenshotAsync("masked", [theirs]),
        ];
        foreach (var use in uses) await Throws<ArgumentException>("another phone", use);
    });

    public Task OnlyAnExpectStraightAfterAnActionAcceptsItsCapture()
    {
        var clock = new SteppingClock();
        return (lab.Test with { Clock = clock }).RunAsync(async phone =>
        {
            var email = phone.Locator("testid=email");
            Same(true, await Reuses(16, () => Task.CompletedTask));
            Same(false, await Reuses(17, () => Task.CompletedTask));
            Same(false, await Reuses(0, () => Expect(email).ToBeVisibleAsync()));
            Same(false, await Reuses(0, () => phone.StateAsync(StateSection.Battery)));
            Same(false, await Reuses(1, () => Fails("INVALID_ARGUMENT", () => email.PinchAsync(-1))));

            async Task<bool> Reuses(int milliseconds, Func<Task> between)
            {
                clock.Step = TimeSpan.FromMinutes(1);
                await email.FillAsync("ada");
                clock.Step = TimeSpan.FromMilliseconds(milliseconds);
                await between();
                var last = await new UiService.UiServiceClient(phone.Channel).DumpAsync(new() { LeaseId = phone.LeaseId, MaxAge = new() { Seconds = 60 } });
                return (await Expect(email).ToHaveValueAsync("ada")).Snapshot.Id == last.Snapshot.Id;
            }
        });
    }

    public Task LocatorsCompose() => lab.Test.RunAsync(async phone =>
    {
        await phone.OpenUrlAsync("demo://playground");
        var twins = phone.Locator(text: new("^twin$", RegexOptions.IgnoreCase));
        await Expect(twins).ToHaveCountAsync(2);
        Same((await twins.ElementsAsync())[1].Bounds, (await twins.Nth(2).Nth(1).ElementsAsync()).Single().Bounds);
        Same((2, 1), (await twins.CountAsync(), await twins.Nth(2).CountAsync()));
        await Throws<ArgumentException>("RightToLeft", () => phone.Locator(new Regex("a", RegexOptions.RightToLeft)).CountAsync());
        await Fails("INVALID_ARGUMENT", () => phone.Locator(new Regex("(?<=a)b")).CountAsync());
    });
}

// Moves on by Step at each reading.
internal sealed class SteppingClock : TimeProvider
{
    private long ticks;

    public TimeSpan Step { get; set; }
    public override long TimestampFrequency => TimeSpan.TicksPerSecond;

    public override long GetTimestamp() => ticks += Step.Ticks;
}
