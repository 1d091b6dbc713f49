using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using Uiwire.V1;

namespace Uiwire.Testing;

/// <summary>Conditions on the whole screen.</summary>
public sealed class PhoneAssertions
{
    private readonly Calls calls;
    private readonly bool negate;

    internal PhoneAssertions(Calls calls, bool negate) => (this.calls, this.negate) = (calls, negate);

    /// <summary>The opposite conditions.</summary>
    public PhoneAssertions Not => new(calls, !negate);

    /// <summary>That app is in front.</summary>
    public Task<WaitResult> ToShowAppAsync(string package, TimeSpan? timeout = null) =>
        calls.ExpectAsync(new() { Condition = Condition.AppInFront, Selector = new() { Package = package }, Negate = negate }, timeout);

    /// <summary>The screen has not changed for that long, by default 0.5 s.</summary>
    public Task<WaitResult> ToBeIdleAsync(TimeSpan? duration = null, TimeSpan? timeout = null) =>
        calls.ExpectAsync(new() { Condition = Condition.Idle, IdleTime = duration.ToDuration(), Negate = negate }, timeout);

    /// <summary>It looks like its baseline. One that is missing is written, and the test fails. It cannot be negated.</summary>
    /// <param name="name">With the test and the phone's model, names the baseline.</param>
    /// <param name="mask">Elements to paint over.</param>
    /// <param name="maxDiffPixels">How many pixels may differ. With neither limit, none may.</param>
    /// <param name="maxDiffRatio">What share of them may differ, 0 to 1.</param>
    /// <param name="timeout">How long to keep trying.</param>
    public Task ToMatchScreenshotAsync(
        string name, IEnumerable<Locator>? mask = null, long? maxDiffPixels = null, double? maxDiffRatio = null, TimeSpan? timeout = null) =>
        new Baseline(calls, null, mask, timeout).MatchAsync(name, maxDiffPixels, maxDiffRatio, negate);
}
