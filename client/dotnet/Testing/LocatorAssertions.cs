using System;
using System.Collections.Generic;
using System.Text.RegularExpressions;
using System.Threading.Tasks;
using Uiwire.V1;

namespace Uiwire.Testing;

/// <summary>Conditions on an element. One about its state needs that element, even when negated.</summary>
public sealed class LocatorAssertions
{
    private readonly Locator locator;
    private readonly bool negate;

    internal LocatorAssertions(Locator locator, bool negate) => (this.locator, this.negate) = (locator, negate);

    /// <summary>The opposite conditions.</summary>
    public LocatorAssertions Not => new(locator, !negate);

    /// <summary>Some match is visible.</summary>
    public Task<WaitResult> ToBeVisibleAsync(TimeSpan? timeout = null) => WaitAsync(new() { Condition = Condition.Visible }, timeout);

    /// <summary>No match is visible, or there is none.</summary>
    public Task<WaitResult> ToBeHiddenAsync(TimeSpan? timeout = null) => WaitAsync(new() { Condition = Condition.Hidden }, timeout);

    /// <summary>Something matches, visible or not.</summary>
    public Task<WaitResult> ToBePresentAsync(TimeSpan? timeout = null) => WaitAsync(new() { Condition = Condition.Present }, timeout);

    /// <summary>Nothing matches.</summary>
    public Task<WaitResult> ToBeAbsentAsync(TimeSpan? timeout = null) => WaitAsync(new() { Condition = Condition.Absent }, timeout);

    /// <summary>Its control is enabled.</summary>
    public Task<WaitResult> ToBeEnabledAsync(TimeSpan? timeout = null) => WaitAsync(new() { Condition = Condition.Enabled }, timeout);

    /// <summary>Its control is disabled.</summary>
    public Task<WaitResult> ToBeDisabledAsync(TimeSpan? timeout = null) => WaitAsync(new() { Condition = Condition.Disabled }, timeout);

    /// <summary>It, or the one checkable element in its row, is checked.</summary>
    public Task<WaitResult> ToBeCheckedAsync(TimeSpan? timeout = null) => WaitAsync(new() { Condition = Condition.Checked }, timeout);

    /// <summary>It, or the one checkable element in its row, is not checked.</summary>
    public Task<WaitResult> ToBeUncheckedAsync(TimeSpan? timeout = null) => WaitAsync(new() { Condition = Condition.Unchecked }, timeout);

    /// <summary>Its control has input focus.</summary>
    public Task<WaitResult> ToBeFocusedAsync(TimeSpan? timeout = null) => WaitAsync(new() { Condition = Condition.Focused }, timeout);

    /// <summary>Exactly that many matches are visible.</summary>
    public Task<WaitResult> ToHaveCountAsync(int count, TimeSpan? timeout = null) =>
        WaitAsync(new() { Condition = Condition.Count, Count = count }, timeout);

    /// <summary>Its whole text, as a person sees it.</summary>
    public Task<WaitResult> ToHaveTextAsync(string text, TimeSpan? timeout = null) =>
        WaitAsync(new() { Condition = Condition.Text, Text = text, Exact = true }, timeout);

    /// <summary>The regex is found in its text. Anchor it to match the whole.</summary>
    public Task<WaitResult> ToHaveTextAsync(Regex text, TimeSpan? timeout = null) => ToContainTextAsync(text, timeout);

    /// <summary>A part of its text.</summary>
    public Task<WaitResult> ToContainTextAsync(string text, TimeSpan? timeout = null) =>
        WaitAsync(new() { Condition = Condition.Text, Text = text }, timeout);

    /// <summary>The regex is found in its text.</summary>
    public Task<WaitResult> ToContainTextAsync(Regex text, TimeSpan? timeout = null) =>
        WaitAsync(new() { Condition = Condition.Text, Text = text.ToRe2(), Regex = true }, timeout);

    /// <summary>What a field, a slider or a picker wheel holds, exactly.</summary>
    public Task<WaitResult> ToHaveValueAsync(string value, TimeSpan? timeout = null) =>
        WaitAsync(new() { Condition = Condition.Value, Text = value }, timeout);

    /// <inheritdoc cref="PhoneAssertions.ToMatchScreenshotAsync"/>
    public Task ToMatchScreenshotAsync(
        string name, IEnumerable<Locator>? mask = null, long? maxDiffPixels = null, double? maxDiffRatio = null, TimeSpan? timeout = null) =>
        new Baseline(locator.Calls, locator.Selector, mask, timeout).MatchAsync(name, maxDiffPixels, maxDiffRatio, negate);

    private Task<WaitResult> WaitAsync(Expectation until, TimeSpan? timeout)
    {
        (until.Selector, until.Negate) = (locator.Selector, negate);
        return locator.Calls.ExpectAsync(until, timeout);
    }
}
