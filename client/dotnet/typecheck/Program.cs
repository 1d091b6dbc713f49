// Usage: Typecheck FILE... --with FILE...
//
// Type-checks the first files against the declarations in the rest, which only
// have to parse. `dotnet build` cannot do that: the generated stubs use far more
// of the NuGet packages than Packages.cs declares.
using System;
using System.IO;
using System.Linq;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

var subjects = args.TakeWhile(arg => arg != "--with").Select(path => Parse(path, DocumentationMode.Diagnose)).ToList();
var context = args.Skip(subjects.Count + 1).Select(path => Parse(path, DocumentationMode.None)).ToList();
var framework = Directory
    .GetFiles(Path.GetDirectoryName(typeof(object).Assembly.Location)!, "System*.dll")
    .Select(path => MetadataReference.CreateFromFile(path));
var compilation = CSharpCompilation.Create(
    "Checked", subjects.Concat(context), framework,
    new(OutputKind.ConsoleApplication, nullableContextOptions: NullableContextOptions.Enable));
var models = subjects.Select(tree => compilation.GetSemanticModel(tree)).ToList();

var diagnostics = context.SelectMany(tree => tree.GetDiagnostics())
    .Concat(models.SelectMany(model => model.GetDiagnostics()))
    .Where(diagnostic => diagnostic.Severity >= DiagnosticSeverity.Warning)
    .Select(diagnostic => diagnostic.ToString())
    .ToList();

// The compiler says nothing about the uses of a value whose type is undeclared.
var untyped =
    from model in models
    from expression in model.SyntaxTree.GetRoot().DescendantNodes().OfType<ExpressionSyntax>()
    where model.GetOperation(expression)?.Type is IErrorTypeSymbol
    select $"{expression.GetLocation().GetLineSpan()}: the type of `{expression}` is not declared";

var problems = diagnostics.Count > 0 ? diagnostics : untyped.ToList();
problems.ForEach(Console.Error.WriteLine);
return problems.Count == 0 ? 0 : 1;

static SyntaxTree Parse(string path, DocumentationMode comments) =>
    CSharpSyntaxTree.ParseText(File.ReadAllText(path), new(documentationMode: comments), path);
